#pragma once

#include "import/merge.hpp"

#include <map>
#include <set>

namespace ra {

// One input's word on a fact, or on a pattern of facts.
struct Claim {
    std::optional<Value> value;
    Reason reason = Reason::absent; // when there is no value
    bool fallback = false;
    std::size_t output = 0; // the same for all that one format read in one block
    std::string where;      // "ticket.txt:12"
};

using Claims = std::map<Path, std::vector<Claim>>;

// The snapshot that the claims agree on; contradictions are added to `warnings`. What no claim covers is absent if
// `rest_absent`, and otherwise not-in-input.
Snapshot settle(const Claims& claims, bool rest_absent, Strings& warnings);

} // namespace ra
