#pragma once

#include "base/text.hpp"

#include <string>
#include <string_view>

namespace ra {

// The most names that the terms of one node set may stand for, taken together.
constexpr std::size_t largest_nodeset = 100'000;

// The names in a node set of ClusterShell's syntax, each once and in natural order: "gpu[001-016/2,20]",
// "r[1-2]n[1-4]", and the operators , (union) ! (difference) & (intersection) and ^ (either, not both), applied from
// left to right. Throws an Error for a malformed or too large set, and for groups (@) and wildcards.
Strings expand_nodeset(std::string_view text);

// The names as `nodeset -f` folds them. Not yet printable().
std::string fold_nodeset(const Strings& names);

} // namespace ra
