#include "base/parallel.hpp"

#include <sched.h>

#include <algorithm>
#include <atomic>
#include <exception>
#include <system_error>
#include <thread>
#include <vector>

namespace ra {

std::size_t worker_count()
{
    static const std::size_t count = [] {
        constexpr int most = 32; // each holds a parsed file
        cpu_set_t cpus;
        return static_cast<std::size_t>(
            ::sched_getaffinity(0, sizeof cpus, &cpus) == 0 ? std::min(CPU_COUNT(&cpus), most) : most);
    }();
    return count;
}

void parallel_for(std::size_t count, const std::function<void(std::size_t, std::size_t)>& work)
{
    std::atomic<std::size_t> next = 0;
    std::vector<std::exception_ptr> failures(worker_count());
    const auto run = [&](std::size_t worker) {
        try {
            for (std::size_t index = next++; index < count; index = next++) {
                work(index, worker);
            }
        } catch (...) {
            failures[worker] = std::current_exception();
            next = count;
        }
    };
    {
        std::vector<std::jthread> threads;
        for (std::size_t worker = 1; worker < std::min(worker_count(), count); ++worker) {
            try {
                threads.emplace_back(run, worker);
            } catch (const std::system_error&) {
                break; // past a limit on processes, fewer threads do the work
            }
        }
        run(0);
    }
    for (const std::exception_ptr& failure : failures) {
        if (failure) {
            std::rethrow_exception(failure);
        }
    }
}

} // namespace ra
