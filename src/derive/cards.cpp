// Which devices are one card or share one PCIe link, and which ports have a cable of their own. These only ever make a
// rule say less, so what is unknown counts as standing alone.

#include "derive/derivation.hpp"
#include "derive/topics.hpp"

#include <map>

namespace ra {
namespace {

bool is_physical(const View& device)
{
    return !is_one_of(device.get("role").text(), "vf sf software management");
}

bool has_own_link(const View& port)
{
    const View device = device_of(port);
    const std::string_view role = device.get("role").text();
    if (port.get("representor").is_true() || port.get("transport").text() == "efa" ||
        is_one_of(role, "sf management")) {
        return false;
    }
    // To a guest, the VF that it was given is the adapter.
    return role != "vf" || (port.snapshot().at("host").get("guest").is_true() && device.get("pci.physfn").absent());
}

} // namespace

void derive_cards(Snapshot& snapshot)
{
    std::map<std::string, std::string> card_at_link;
    std::map<std::string, std::string> card_of_guid;
    const Derivation certain;
    for (const View& device : snapshot.at("device").children()) {
        std::string card = device.name();
        bool shares_link = false;
        if (is_physical(device)) {
            // The halves of a Socket Direct card are on different buses, and have one system image GUID.
            if (const std::string guid(device.get("sys_image_guid").text());
                guid.find_first_not_of("0:") != std::string::npos) {
                card = card_of_guid.emplace(guid, card).first->second;
            }
            if (const std::string_view address = device.get("pci.address").text(); !address.empty()) {
                const auto [entry, first] = card_at_link.emplace(address.substr(0, address.rfind('.')), card);
                card = entry->second;
                shares_link = !first;
            }
        }
        certain.store(snapshot, device, "card", card);
        certain.store(snapshot, device, "shares_pcie_link", shares_link);
    }
    for (const View& port : all_ports(snapshot)) {
        certain.store(snapshot, port, "own_link", has_own_link(port));
    }
}

} // namespace ra
