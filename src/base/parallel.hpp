#pragma once

#include <cstddef>
#include <functional>

namespace ra {

// The CPUs that this process may run on.
std::size_t worker_count();

// Calls work(index, worker) for each index below `count`, on all CPUs; `worker` is below worker_count().
// An exception ends the work early, and is thrown again here.
void parallel_for(std::size_t count, const std::function<void(std::size_t index, std::size_t worker)>& work);

} // namespace ra
