#include "compare/pairing.hpp"

#include "derive/links.hpp"

#include <algorithm>
#include <set>

namespace ra {
namespace {

using Key = Matcher::Key;

std::string name_key(const View& place)
{
    return place.name();
}

std::string address_key(const View& device)
{
    return key_of(device, "pci.address");
}

Key both(Key first, Key second)
{
    return [first = std::move(first), second = std::move(second)](const View& device) {
        const std::string x = first(device);
        const std::string y = second(device);
        return x.empty() || y.empty() ? "" : x + "\n" + y;
    };
}

bool is_excluded(const View& device)
{
    return device.get("excluded").is_true();
}

std::vector<View> in_pci_order(const Snapshot& snapshot)
{
    std::vector<View> devices = snapshot.at("device").children();
    std::stable_sort(devices.begin(), devices.end(), [](const View& x, const View& y) {
        return x.get("pci.address").text() < y.get("pci.address").text();
    });
    return devices;
}

// Made of those facts that both inputs know, since pasted output tells less than a snapshot.
Key hardware_key(const std::vector<View>& a, const std::vector<View>& b)
{
    Strings facts;
    for (const char* fact : {"board_id", "driver", "role", "pci.device_id"}) {
        const auto lacks = [&](const View& device) { return !is_excluded(device) && device.get(fact).unknown(); };
        if (std::none_of(a.begin(), a.end(), lacks) && std::none_of(b.begin(), b.end(), lacks)) {
            facts.emplace_back(fact);
        }
    }
    return [facts](const View& device) {
        std::string key = is_excluded(device) ? "" : "|";
        for (const std::string& fact : facts) {
            key += is_excluded(device) ? "" : key_of(device, fact) + "|";
        }
        return key;
    };
}

// A node that has lost an adapter still has the same layout.
bool same_layout(const std::vector<View>& a, const std::vector<View>& b, const Key& place)
{
    const auto places = [&](const std::vector<View>& devices) {
        std::multiset<std::string> keys;
        for (const View& device : devices) {
            keys.insert(place(device));
        }
        keys.erase("");
        return keys;
    };
    const auto x = places(a);
    const auto y = places(b);
    return std::includes(x.begin(), x.end(), y.begin(), y.end()) ||
           std::includes(y.begin(), y.end(), x.begin(), x.end());
}

} // namespace

std::string fabric_key(const View& device)
{
    std::string key;
    for (const View& port : device.at("port").children()) {
        key += key_of(port, "subnet_prefix") + key_of(port, "pkeys");
        for (const View& netdev : follow_net(port).netdevs) {
            key += join(netdev.get("subnets").texts(), ",");
        }
    }
    return key;
}

std::vector<Pair> pair_devices(const Snapshot& a, const Snapshot& b)
{
    const std::vector<View> left = in_pci_order(a);
    const std::vector<View> right = in_pci_order(b);
    const Key hardware = hardware_key(left, right);
    const Key place = both(hardware, address_key);
    const Key rail = both(hardware, fabric_key);

    Matcher matcher(left, right);
    if (same_layout(left, right, place)) {
        matcher.match(both(place, fabric_key), "same board, same PCI address");
        matcher.match(place, "same board, same PCI address");
    }
    matcher.match_even(rail, "same board, same subnet");
    matcher.match(both(rail, address_key), "same board, same subnet, same PCI address");
    matcher.match(both(rail, name_key), "same board, same subnet, same name");
    matcher.match(rail, "same board, same subnet");
    matcher.match_even(hardware, "same board, in PCI order");
    matcher.match(place, "same board, same PCI address");
    matcher.match(both(hardware, name_key), "same board, same name");
    matcher.match(hardware, "same board, in PCI order");
    // What is left is other hardware, or was excluded.
    matcher.match(fabric_key, "same subnet");
    matcher.match(address_key, "same PCI address");
    matcher.match(name_key, "same name");
    matcher.match_even([](const View& device) { return key_of(device, "driver"); }, "same driver, in PCI order");
    matcher.match_even([](const View&) { return "any"; }, "no other was left");
    return matcher.finish();
}

std::vector<Pair> pair_adapters(const Snapshot& a, const Snapshot& b)
{
    const Key hardware = [](const View& adapter) {
        return key_of(adapter, "vendor_id") + ":" + key_of(adapter, "device_id");
    };
    Matcher matcher(a.at("adapter").children(), b.at("adapter").children());
    matcher.match(both(hardware, name_key), "same chip, same PCI address");
    matcher.match(both(hardware, [](const View& adapter) { return key_of(adapter, "driver"); }), "same chip");
    matcher.match(hardware, "same chip");
    return matcher.finish();
}

std::vector<std::pair<View, View>> partner_ports(const std::vector<Pair>& devices)
{
    std::vector<std::pair<View, View>> ports;
    for (const Pair& device : devices) {
        for (const View& port : device.whole() ? device.a->at("port").children() : std::vector<View>{}) {
            if (const View partner = device.b->at("port").at(port.name()); partner.exists()) {
                ports.emplace_back(port, partner);
            }
        }
    }
    return ports;
}

} // namespace ra
