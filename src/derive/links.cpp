#include "derive/links.hpp"

namespace ra {

Link follow_net(const View& port)
{
    const Fact name = port.get("address_netdev");
    if (name.value == nullptr) {
        return {{}, name.reason};
    }
    return {{port.snapshot().at("netdev").at(name.text())}};
}

Link follow_phys(const View& port)
{
    const Fact names = port.get("physical_netdevs");
    Link link{{}, names.reason};
    for (const std::string& name : names.texts()) {
        link.netdevs.push_back(port.snapshot().at("netdev").at(name));
    }
    return link;
}

std::string_view parent_of(const View& netdev)
{
    const Fact parent = netdev.get("parent");
    // Where the input does not say, the usual name of a VLAN does: PARENT.ID.
    const auto dot = netdev.name().rfind('.');
    if (parent.value == nullptr && netdev.at("vlan").exists() && dot != std::string::npos) {
        const View guess = netdev.snapshot().at("netdev").at(std::string_view(netdev.name()).substr(0, dot));
        return guess.exists() ? std::string_view(guess.node()->name) : std::string_view();
    }
    return parent.text();
}

} // namespace ra
