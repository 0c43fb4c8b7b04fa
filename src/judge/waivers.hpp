#pragma once

#include "facts/snapshot.hpp"
#include "judge/finding.hpp"

#include <optional>
#include <set>
#include <string>
#include <vector>

namespace ra {

constexpr int waivers_format = 1;

// What is not given is empty, and narrows nothing.
struct Waiver {
    std::string rule;
    std::string reason;
    std::optional<std::int64_t> expires; // the first second in which it no longer holds
    std::string nodes;                   // as written
    std::set<std::string, std::less<>> node_names;
    std::string subject;
    std::string fact;                // as written
    std::vector<Path> fact_patterns; // from the root, as it can be meant
    std::string origin;              // "waivers.toml:12"
};

// Throws an Error with the file and line of a mistake, such as a rule that is not among `rule_ids`.
std::vector<Waiver> read_waivers(const std::string& path, const Strings& rule_ids);

bool has_expired(const Waiver& waiver, std::int64_t now);

// Whether the waiver speaks of this, expired or not.
bool covers(const Waiver& waiver, const Snapshot& node, const Finding& finding);
bool covers(const Waiver& waiver, const Snapshot& node, const NotEvaluated& blocked);

} // namespace ra
