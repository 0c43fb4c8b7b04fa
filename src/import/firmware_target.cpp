#include "import/firmware_target.hpp"

#include "import/join.hpp"
#include "import/tool_text.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace ra {
namespace {

// What outputs say about an mst device waits beside the PCI functions, and is dropped with those that have no device.
std::string notes_name(std::string_view mst_device)
{
    return fmt::format("/dev/mst/{}", base_name(mst_device));
}

Recorder notes_on(std::string_view mst_device, Merge& merge)
{
    return merge.function(notes_name(mst_device));
}

std::string hex_digits(std::string_view text)
{
    const std::string digits = lower(replace_all(text, ":", ""));
    return parse_hex(digits) > 0U ? digits : "";
}

// NVIDIA makes a card's GUID from its MAC by putting 0300 in the middle.
std::string guid_of(const FirmwareTarget& target)
{
    const std::string guid = hex_digits(target.guid);
    std::string mac = hex_digits(target.mac);
    mac = mac.size() == 16 && mac.starts_with("0000") ? mac.substr(4) : mac;
    return guid.size() == 16 ? guid : (mac.size() == 12 ? mac.insert(6, "0300") : "");
}

// mt4129_pciconf0 is the first card with chip 4129, and mt4129_pciconf0.1 its second function. The order of the cards
// is that in which mst found them, so the chip tells the device only where there is one such card.
std::optional<View> device_by_chip(std::string_view mst_device, const Snapshot& known)
{
    const auto chip = mst_device.starts_with("mt") ? leading_number(mst_device.substr(2)) : std::nullopt;
    if (!chip || known.at("device").others() != Reason::absent) {
        return std::nullopt;
    }
    std::vector<View> same;
    for (const View& device : known.at("device").children()) {
        const std::string_view model = device.get("model").text();
        const auto id = model.starts_with("MT") ? leading_number(model.substr(2))
                                                : parse_integer(device.get("pci.device_id").text());
        if (!id) {
            return std::nullopt;
        }
        if (id == chip) {
            same.push_back(device);
        }
    }
    const auto on_first_card = [&](const View& device) {
        const std::string_view card = device.get("sys_image_guid").text();
        return same.size() == 1 || (!card.empty() && card == same.front().get("sys_image_guid").text());
    };
    const auto function = static_cast<std::size_t>(leading_number(text_after(mst_device, ".")).value_or(0));
    if (function >= same.size() || !std::all_of(same.begin(), same.end(), on_first_card)) {
        return std::nullopt;
    }
    // A card's functions have consecutive GUIDs.
    std::sort(same.begin(), same.end(),
              [](const View& a, const View& b) { return a.get("node_guid").text() < b.get("node_guid").text(); });
    return same[function];
}

std::optional<View> find_device(const std::string& name, const std::string& guid, const Snapshot& known)
{
    for (const View& device : known.at("device").children()) {
        const auto port = parse_hex(hex_digits(device.at("port").at("1").get("guid").text()));
        if (device.name() == name || (!guid.empty() && (hex_digits(device.get("node_guid").text()) == guid ||
                                                        (port && port == parse_hex(guid))))) {
            return device;
        }
    }
    return guid.empty() ? device_by_chip(name, known) : std::nullopt;
}

void record(const FirmwareTarget& target, const Recorder& out)
{
    for (const auto& [path, value] : target.facts) {
        Recorder place = out;
        for (const std::string& segment : path) {
            place = place.at(segment);
        }
        place.set("", value);
    }
}

void place(const FirmwareTarget& target, const Snapshot& known, Merge& merge)
{
    const std::string name(base_name(target.name));
    const View notes = known.at(function_table).at(notes_name(name));
    const auto noted = parse_pci_address(notes.get("pci.address").text());
    const auto address = noted ? noted : parse_pci_address(replace_all(name, "_", ":")); // as in a file's name
    const std::string guid = guid_of(target).empty() ? std::string(notes.get("node_guid").text()) : guid_of(target);
    const std::vector<View> devices = known.at("device").children();
    const bool located = address && std::any_of(devices.begin(), devices.end(), [&](const View& device) {
                             return device.get("pci.address").text() == *address;
                         });
    if (const auto device = located ? std::nullopt : find_device(name, guid, known)) {
        record(target, merge.out().at("device").at(device->name()));
        if (address) {
            merge.fallback().at("device").at(device->name()).set("pci.address", *address);
        }
    } else if (address) {
        merge.vouch_for_function(*address);
        record(target, merge.function(*address));
    } else if (devices.empty() && known.at("device").others() != Reason::absent) {
        const std::string stand_in = is_made_of(name, "_.-") ? name : (guid.empty() ? "unnamed" : guid);
        merge.vouch_for_function(stand_in);
        record(target, merge.function(stand_in));
    } else {
        merge.warn(
            fmt::format("the firmware facts of {} were left out, since nothing says which RDMA device it is; add "
                        "the output of `mst status -v`, or give the RDMA device's name to -d",
                        target.name.empty() ? "this adapter" : target.name));
    }
}

} // namespace

void record_firmware_target(const FirmwareTarget& target, Merge& merge)
{
    if (const std::string guid = guid_of(target); !guid.empty() && contains(target.name, "/mst/")) {
        notes_on(target.name, merge).set("node_guid", guid);
    }
    if (!target.facts.empty()) {
        merge.later([target](const Snapshot& known, Merge& all) { place(target, known, all); }, Stage::joined);
    }
}

void record_mst_address(std::string_view mst_device, const std::string& address, Merge& merge)
{
    notes_on(mst_device, merge).set("pci.address", address);
}

} // namespace ra
