#pragma once

#include <string>
#include <string_view>

namespace ra {

enum class NagiosState { ok, warning, critical, unknown }; // the values are the exit statuses

// "RDMA UNKNOWN - TEXT": one line, short enough to be a Slurm drain reason.
std::string nagios_line(NagiosState state, std::string_view text);

} // namespace ra
