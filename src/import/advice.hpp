#pragma once

#include "facts/path.hpp"

#include <span>
#include <vector>

namespace ra {

// A rule that could not be run on one subject, and the facts that the input lacks for it.
struct BlockedRule {
    std::string rule;
    std::vector<Path> missing;
};

// The few commands whose output gives the most rules a fact that they wait for, the best first. Before them
// come those that the `suspects` wait for: the rules that could be behind a logged error, the likeliest first.
Strings commands_to_add(std::span<const BlockedRule> blocked, const Strings& suspects);

} // namespace ra
