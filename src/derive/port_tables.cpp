// A port's transport, and its GID and P_Key tables by content.

#include "derive/gids.hpp"
#include "derive/topics.hpp"

#include <fmt/core.h>

#include <set>

namespace ra {
namespace {

std::optional<Value> transport_of(Derivation& reading, const View& port)
{
    const View device = device_of(port);
    const std::string_view driver = device.get("driver").text();
    const std::string_view node_type = device.get("node_type").text();
    if (driver == "hfi1") {
        return "opa";
    }
    if (driver == "efa" || node_type == "unspecified") {
        return "efa";
    }
    if (node_type.starts_with("usnic")) {
        return "usnic";
    }
    if (node_type == "rnic") {
        return "iwarp";
    }
    const std::string_view link_layer = reading.read(port, "link_layer").text();
    if (link_layer == "infiniband") {
        return "infiniband";
    }
    // These drivers have no iWARP, so for them the node type need not be known.
    if (!is_one_of(driver, "mlx4_core mlx5_core bnxt_en bnxt_re rdma_rxe")) {
        reading.read(device, "node_type");
    }
    return link_layer == "ethernet" ? std::optional<Value>("roce") : std::nullopt;
}

void derive_pkeys(Snapshot& snapshot, const View& port)
{
    Derivation reading;
    if (reading.read(port, "link_layer").text() != "infiniband") {
        reading.store(snapshot, port, "pkeys", std::nullopt);
        reading.store(snapshot, port, "first_pkey", std::nullopt);
        return;
    }
    Derivation first = reading;
    const auto key = parse_hex(first.read(port, "pkey.0").text());
    first.store(snapshot, port, "first_pkey", key ? std::optional<Value>(fmt::format("{:#06x}", *key)) : std::nullopt);

    std::set<std::string> keys;
    for (const View& slot : reading.all(port.at("pkey"))) {
        if (const auto number = parse_hex(slot.fact().text()); number && (*number & 0x7fff) != 0) {
            keys.insert(fmt::format("{:#06x}", *number));
        }
    }
    reading.store(snapshot, port, "pkeys", Strings(keys.begin(), keys.end()));
}

std::optional<Value> gid_kinds_of(Derivation& reading, const View& port)
{
    if (reading.read(port, "transport").text() != "roce") {
        return std::nullopt;
    }
    std::set<std::string> kinds;
    for (const Gid& gid : read_gids(reading, port)) {
        // Kernels that have no GID types have only RoCE v1.
        const std::string_view type = reading.read(gid.entry, "type").text();
        kinds.insert(fmt::format("{} {}", type.empty() ? "v1" : type,
                                 gid.routable() ? (gid.address.v6 ? "ipv6" : "ipv4") : "link-local"));
    }
    return Strings(kinds.begin(), kinds.end());
}

} // namespace

void derive_port_tables(Snapshot& snapshot)
{
    for (const View& port : all_ports(snapshot)) {
        derive(snapshot, port, "transport", transport_of);
        derive(snapshot, port, "gid_kinds", gid_kinds_of);
        derive_pkeys(snapshot, port);
    }
}

} // namespace ra
