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

} // namespace ra
