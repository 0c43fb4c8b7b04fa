#pragma once

#include "base/root.hpp"
#include "probe/probe.hpp"

namespace ra {

struct Refusal {
    int error = 0;
    std::string device;
    std::string resource = "hca_object"; // what the rdma cgroup charges for the call
    std::int64_t bytes = 0;              // what the call would have pinned; for a queue, at most
    bool queue = false;
    std::int64_t spare_mappings = 0; // held when the call failed, and given up since
};

// Names the limit behind a failed call. The process must still hold what it held then.
ProbeStop explain_refusal(const Root& root, const Refusal& refusal);

std::optional<std::int64_t> available_memory(const Root& root);

} // namespace ra
