#pragma once

#include "probe/probe.hpp"

namespace ra {

// "1,024 queue pairs", "64 KiB"
std::string probe_amount(ProbeKind kind, std::int64_t amount);

std::string probe_text(const ProbeResult& result);
std::string probe_json(const ProbeResult& result);

} // namespace ra
