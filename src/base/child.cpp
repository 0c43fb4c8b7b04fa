#include "base/child.hpp"

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/root.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstring>
#include <vector>

namespace ra {

struct SharedLog::Memory {
    std::atomic<std::size_t> used;
    std::array<char, 128 << 20> bytes; // only the pages that are written take memory
};

SharedLog::SharedLog()
{
    void* pages =
        ::mmap(nullptr, sizeof(Memory), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (pages == MAP_FAILED) {
        fail("cannot map memory: {}", error_text(errno));
    }
    memory_.reset(static_cast<Memory*>(pages));
}

void SharedLog::Unmap::operator()(Memory* memory) const
{
    ::munmap(memory, sizeof(Memory));
}

void SharedLog::append(std::string_view record)
{
    const std::size_t used = memory_->used;
    if (record.size() > memory_->bytes.size() - used) {
        throw std::length_error("too much output");
    }
    std::memcpy(memory_->bytes.data() + used, record.data(), record.size());
    memory_->used = used + record.size();
}

std::string_view SharedLog::contents() const
{
    return {memory_->bytes.data(), std::min<std::size_t>(memory_->used, memory_->bytes.size())};
}

namespace {

constexpr int signal_fd = 3;

// Leaves the child with /dev/null as 0, 1 and 2, the pipe to its parent as signal_fd, and nothing else.
void detach_descriptors(int pipe)
{
    const int kept = ::fcntl(pipe, F_DUPFD, signal_fd + 1);
    const int null = ::open("/dev/null", O_RDWR);
    for (int fd = 0; fd < signal_fd; ++fd) {
        if (::dup2(null, fd) < 0) {
            ::close(fd);
        }
    }
    ::dup2(kept, signal_fd);
    for (const std::string& name : FolderRoot("/").list("/proc/self/fd").value_or({})) {
        if (const auto fd = parse_integer(name); fd > signal_fd) {
            ::close(static_cast<int>(*fd));
        }
    }
}

[[noreturn]] void run_as_child(const std::function<void(SharedLog&)>& work, SharedLog& log, int pipe)
{
    ::prctl(PR_SET_PDEATHSIG, SIGKILL);
    const rlimit no_core{0, 0};
    ::setrlimit(RLIMIT_CORE, &no_core);
    detach_descriptors(pipe);
    try {
        work(log);
    } catch (const std::exception& error) {
        write_all(signal_fd, std::string("!") + error.what());
        ::_exit(1);
    }
    write_all(signal_fd, ".");
    ::_exit(0);
}

// A child that has closed its pipe is a moment from its end, unless the kernel holds it in a driver.
std::optional<int> reap(pid_t pid, std::chrono::milliseconds patience)
{
    const auto until = Clock::now() + patience;
    int status = 0;
    pid_t reaped = 0;
    while ((reaped = ::waitpid(pid, &status, WNOHANG)) == 0 && Clock::now() < until) {
        ::usleep(100);
    }
    return reaped == pid ? std::optional(status) : std::nullopt;
}

} // namespace

Child::Child(const std::function<void(SharedLog&)>& work, Clock::time_point deadline) : deadline_(deadline)
{
    std::array<int, 2> ends{};
    if (::pipe2(ends.data(), O_CLOEXEC) != 0) {
        fail("cannot make a pipe: {}", error_text(errno));
    }
    pipe_ = Descriptor(ends[0]);
    const Descriptor child_end(ends[1]);
    pid_ = ::fork();
    if (pid_ < 0) {
        fail("cannot start a process: {}", error_text(errno));
    }
    if (pid_ == 0) {
        run_as_child(work, log_, child_end.get());
    }
}

Child::~Child()
{
    if (pid_ > 0) {
        if (outcome_ == Outcome::running) {
            ::kill(pid_, SIGKILL);
        } else if (outcome_ == Outcome::finished) {
            // Its end of the pipe closes once its memory is freed, which is most of the wait.
            pollfd hang_up{pipe_.get(), 0, 0};
            ::poll(&hang_up, 1, 20);
        }
        reap(pid_, std::chrono::milliseconds(outcome_ == Outcome::finished ? 20 : 1));
    }
}

bool Child::computing() const
{
    // "PID (NAME) STATE ..."
    const std::string stat = FolderRoot("/").read_value(fmt::format("/proc/{}/stat", pid_)).value_or("");
    const std::size_t name_end = stat.rfind(')');
    return name_end != std::string::npos && stat.compare(name_end, 3, ") R") == 0;
}

void Child::finish()
{
    std::array<char, 256> message{};
    const ssize_t length = ::read(pipe_.get(), message.data(), message.size() - 1);
    outcome_ = length > 0 && message[0] == '.' ? Outcome::finished : Outcome::crashed;
    if (outcome_ == Outcome::finished) {
        return;
    }
    cause_ = length > 0 ? message.data() + 1 : "ended early";
    if (const auto status = reap(pid_, std::chrono::milliseconds(50))) {
        pid_ = -1;
        if (length <= 0) {
            cause_ = WIFSIGNALED(*status) ? ::strsignal(WTERMSIG(*status))
                                          : fmt::format("exit status {}", WEXITSTATUS(*status));
        }
    }
}

void Child::wait_for_any(std::span<Child* const> running, Clock::time_point until)
{
    std::vector<pollfd> pipes;
    auto soonest = until;
    for (const Child* child : running) {
        pipes.push_back({child->pipe_.get(), POLLIN, 0});
        soonest = std::min(soonest, child->deadline_);
    }
    for (bool changed = running.empty(); !changed && Clock::now() < until;) {
        const auto left = std::chrono::ceil<std::chrono::milliseconds>(soonest - Clock::now()).count();
        const int ready = ::poll(pipes.data(), pipes.size(), static_cast<int>(std::clamp<long>(left, 0, 60'000)));
        for (std::size_t i = 0; i < running.size(); ++i) {
            Child& child = *running[i];
            if (ready > 0 && pipes[i].revents != 0) {
                child.finish();
            } else if (Clock::now() >= child.deadline_) {
                ::kill(child.pid_, SIGKILL);
                child.outcome_ = Outcome::timed_out;
            }
            changed = changed || child.outcome_ != Outcome::running;
        }
    }
}

} // namespace ra
