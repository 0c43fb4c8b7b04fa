#include "collect/gids.hpp"

#include <algorithm>

namespace ra {
namespace {

constexpr std::string_view zero_half = "0000:0000:0000:0000";

// An unused slot is all zeros or, on InfiniBand and in old kernels, the subnet prefix alone.
bool is_unused(std::string_view gid, bool infiniband)
{
    return gid.ends_with(zero_half) &&
           (infiniband || gid.starts_with(zero_half) || gid.starts_with("fe80:0000:0000:0000"));
}

// Returns the slot's netdev, if it has one.
std::string record_slot_attributes(const Attributes& port, const std::string& index, bool ethernet)
{
    const Attributes slot =
        Attributes{port.host, port.path("gid_attrs"), port.out.at("gid").at(index)}.expected(Reason::unsupported);
    slot.record("type", "types/" + index, parse_roce_version);
    if (!ethernet) {
        return {};
    }
    const auto netdev = port.host.root.read_value(slot.path("ndevs/" + index));
    if (netdev && !netdev->empty()) {
        slot.out.set("netdev", *netdev);
    } else if (!netdev && netdev.error() != EINVAL) { // EINVAL: the GID has no netdev
        slot.failed("netdev", netdev.error());
    }
    return netdev.value_or("");
}

} // namespace

bool is_hex_groups(std::string_view text, std::size_t groups)
{
    const auto parts = split(text, ':');
    return parts.size() == groups && std::all_of(parts.begin(), parts.end(), [](std::string_view part) {
               return part.size() == 4 && part.find_first_not_of("0123456789abcdef") == std::string_view::npos;
           });
}

std::optional<Value> parse_roce_version(std::string_view text)
{
    return text == "RoCE v2" || text == "IB/RoCE v1" ? std::optional<Value>(text.substr(text.size() - 2))
                                                     : std::nullopt;
}

GidTable record_gids(const Attributes& port, std::string_view link_layer, int longest_hole)
{
    const bool infiniband = link_layer == "infiniband";
    const std::string_view from_first_slot = infiniband ? "guid subnet_prefix" : "";
    const auto slots = port.host.root.list(port.path("gids"));
    if (!slots) {
        // A port whose table has no slots has no such folder.
        const Attributes table = port.optional(port.has("cap_mask") && port.has("gid_attrs"));
        table.failed("gid.**", slots.error());
        table.failed(from_first_slot, slots.error());
        return {};
    }
    GidTable table;
    int hole = 0;
    for (auto index = slots->begin(); index != slots->end() && hole < longest_hole; ++index) {
        const auto gid = port.host.root.read_value(port.path("gids/" + *index));
        ++hole;
        if (gid ? is_unused(*gid, infiniband) : gid.error() == EINVAL) {
            continue;
        }
        if (!gid || !is_hex_groups(*gid, 8)) {
            const Reason reason = gid || is_missing(gid.error()) ? Reason::error : reason_for(gid.error());
            port.out.at("gid").at(*index).unread("**", reason);
            port.out.unread("gid.*", reason);
            port.unread(*index == "0" ? from_first_slot : "", reason);
            continue;
        }
        hole = 0;
        port.out.at("gid").at(*index).set("value", *gid);
        if (infiniband && *index == "0") {
            table.port_guid = gid->substr(zero_half.size() + 1);
            port.out.set("guid", table.port_guid);
            port.out.set("subnet_prefix", gid->substr(0, zero_half.size()));
        }
        std::string netdev = record_slot_attributes(port, *index, link_layer == "ethernet");
        if (table.first_netdev.empty()) {
            table.first_netdev = std::move(netdev);
        }
    }
    return table;
}

} // namespace ra
