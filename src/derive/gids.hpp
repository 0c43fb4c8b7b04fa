#pragma once

#include "base/address.hpp"
#include "derive/derivation.hpp"

namespace ra {

struct Gid {
    View entry;
    std::int64_t index;
    Address address; // IPv4 for an IPv4-mapped GID

    bool routable() const { return !is_link_local(address); }
};

// A port's GID table, in index order.
std::vector<Gid> read_gids(Derivation& reading, const View& port);

} // namespace ra
