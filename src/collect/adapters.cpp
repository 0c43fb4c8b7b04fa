// RDMA-capable PCI functions that have no RDMA device.

#include "collect/pci_bus.hpp"
#include "collect/port_netdev.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace ra {
namespace {

void record_adapter(const Host& host, const BusEntry& entry, const Recorder& out)
{
    const PciFunction& function = entry.function;
    const Attributes files = Attributes{host, function.folder, out}.optional(is_whole(host, function));
    out.set("vendor_id", fmt::format("{:#06x}", entry.vendor));
    out.set("device_id", fmt::format("{:#06x}", entry.device));
    out.set("role", is_virtual_function(host.root, function) ? "vf" : "pf");
    if (const auto driver = bound_driver(host.root, function)) {
        out.set("driver", *driver);
    } else {
        files.failed("driver", driver.error());
    }

    const bool netdevs_shown = host.root.exists("/sys/class/net");
    const auto netdevs = host.root.list(files.path("net"));
    if (!netdevs && (!is_missing(netdevs.error()) || !netdevs_shown)) {
        files.optional(false).failed("netdevs bonded", netdevs.error());
    } else if (netdevs && netdevs->empty()) { // in another network namespace
        files.expected(Reason::denied).failed("netdevs bonded", ENOENT);
    } else {
        const Strings names = netdevs.value_or({});
        out.set("netdevs", names);
        out.set("bonded", std::any_of(names.begin(), names.end(),
                                      [&](const std::string& name) { return !bond_of(host.root, name).empty(); }));
    }
}

} // namespace

void collect_adapters(const Host& host, const Recorder& out)
{
    // Unless every device's function is known, any adapter could be one of theirs.
    Reason doubt = host.known.at("device").others();
    std::set<std::string> in_use;
    for (const View& device : host.devices()) {
        if (const Fact address = device.get("pci.address"); device.get("role").text() != "software") {
            in_use.emplace(address.text());
            doubt = address.unknown() && address.reason != Reason::excluded ? address.reason : doubt;
        }
    }
    const PciBus& bus = scan_pci_bus(host);
    Reason others = bus.others;
    for (const BusEntry& entry : bus.entries) {
        // The folder is there, and looks empty, when the device is in another network namespace.
        if (!is_rdma_capable(entry) || in_use.contains(entry.function.address) ||
            (host.live() && host.root.list(entry.function.folder + "/infiniband").value_or({""}).empty())) {
            continue;
        }
        if (doubt == Reason::absent) {
            record_adapter(host, entry, out.at("adapter").at(entry.function.address));
        }
        others = std::max(others, doubt);
    }
    if (others != Reason::absent) {
        out.unread("adapter.*", others);
        out.unread("adapter.*.*_id", others);
    }
}

} // namespace ra
