#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>

namespace ra {

enum class ProbeKind { qp, mr, wr };

enum class ProbeLimit { device, memlock, max_map_count, cgroup, bound, unknown };

struct ProbeStop {
    ProbeLimit limit = ProbeLimit::unknown;
    int error = 0; // of the call that failed, if one did
    std::string evidence;
    std::string next;
};

struct ProbeRequest {
    ProbeKind kind = ProbeKind::qp;
    std::string device;               // empty for the first
    std::optional<std::int64_t> most; // in the unit of `reached`
    std::optional<std::int64_t> memory_bytes;
    double seconds = 10;
    // Called between steps with what has been reached; false ends the probe.
    std::function<bool(std::int64_t)> proceed;
};

// Amounts are queue pairs, bytes or work requests.
struct ProbeResult {
    ProbeKind kind = ProbeKind::qp;
    std::string device;
    std::int64_t reached = 0;
    std::optional<std::int64_t> advertised;
    ProbeStop stop;
};

// Everything is freed when this returns. Throws an Error if there is no device to probe.
ProbeResult run_probe(const ProbeRequest& request);

} // namespace ra
