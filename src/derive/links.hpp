#pragma once

#include "facts/snapshot.hpp"

#include <vector>

namespace ra {

// Where port.N.net (at most one netdev) or port.N.phys (any number) leads. With no netdevs, `reason` says whether the
// port has none (absent) or they are unknown.
struct Link {
    std::vector<View> netdevs;
    Reason reason = Reason::absent;
};

Link follow_net(const View& port);
Link follow_phys(const View& port);

// The name of the netdev under a VLAN or another child, or nothing.
std::string_view parent_of(const View& netdev);

} // namespace ra
