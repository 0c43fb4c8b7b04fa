#pragma once

#include "base/descriptor.hpp"

#include <sys/types.h>

#include <chrono>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>

namespace ra {

using Clock = std::chrono::steady_clock;

// Memory that a child process appends to and its parent reads. What was appended survives a crash or a hang.
class SharedLog {
public:
    SharedLog();
    void append(std::string_view record); // whole or, when the log is full, an exception
    std::string_view contents() const;

private:
    struct Memory;
    struct Unmap {
        void operator()(Memory* memory) const;
    };
    std::unique_ptr<Memory, Unmap> memory_;
};

// A function running in a child process. A read that waits for firmware cannot be interrupted, not even by SIGKILL,
// so the parent never waits for a child past its deadline, and a child holds none of the parent's descriptors.
class Child {
public:
    enum class Outcome { running, finished, crashed, timed_out };

    Child(const std::function<void(SharedLog&)>& work, Clock::time_point deadline);
    Child(const Child&) = delete;
    Child& operator=(const Child&) = delete;
    ~Child();

    Outcome outcome() const { return outcome_; }
    // For a crash: "Segmentation fault", "exit status 1".
    const std::string& cause() const { return cause_; }
    std::string_view output() const { return log_.contents(); }

    // Whether it has a processor or is waiting for one, and is not waiting for a device or a lock.
    bool computing() const;
    void set_deadline(Clock::time_point deadline) { deadline_ = deadline; }

    // Returns once at least one of the running children has another outcome, or at `until`.
    static void wait_for_any(std::span<Child* const> running, Clock::time_point until = Clock::time_point::max());

private:
    void finish();

    SharedLog log_;
    Descriptor pipe_;
    Clock::time_point deadline_;
    pid_t pid_ = -1;
    Outcome outcome_ = Outcome::running;
    std::string cause_;
};

} // namespace ra
