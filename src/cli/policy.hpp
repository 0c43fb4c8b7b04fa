#pragma once

#include "cli/command.hpp"
#include "judge/verdict.hpp"

#include <cstdint>
#include <vector>

namespace ra {

// Rules for single nodes are for one thread.
enum class Judging { single_nodes, pairs_too };

// --baseline, --rules, --waivers, --fail-on, --strict and --max-age
std::vector<Option> policy_options();

// Reads every file that those options name. Throws an Error with the file and line of a mistake.
Policy load_policy(const Arguments& arguments, Judging judging = Judging::pairs_too);

Exit exit_for(Outcome outcome);

std::int64_t seconds_since_1970();

} // namespace ra
