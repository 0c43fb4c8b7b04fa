#include "collect/runner.hpp"

#include "base/child.hpp"
#include "base/product.hpp"
#include "collect/wire.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <ctime>

namespace ra {
namespace {

Snapshot empty_snapshot(const CollectOptions& options)
{
    const bool live = options.source != CollectOptions::Source::tree;
    Snapshot snapshot;
    snapshot.meta = Meta{.tool = std::string(product_name_and_version()),
                         .taken = std::time(nullptr),
                         .source = live ? "live" : "root",
                         .as_root = live ? std::optional(::geteuid() == 0) : std::nullopt};
    return snapshot;
}

void mark_unknown(Snapshot& snapshot, const Collector& collector, Reason reason)
{
    for (const std::string_view pattern : split_words(collector.gives)) {
        snapshot.set_unread(to_path(pattern), reason);
    }
}

struct Job {
    const Collector* collector;
    std::unique_ptr<Child> child;
    bool ended = false;
    std::optional<Reason> failure; // its own, or that of one that it needs
};

class Schedule {
public:
    Schedule(const Host& host, Snapshot& snapshot, std::span<const Collector> table) : host_(host), snapshot_(snapshot)
    {
        // The rest of the time is for writing the result.
        const double seconds = host.options.timeout_seconds - std::min(0.25, host.options.timeout_seconds / 10);
        deadline_ = Clock::now() + std::chrono::duration_cast<Clock::duration>(std::chrono::duration<double>(seconds));
        for (const Collector& collector : table) {
            jobs_.push_back({&collector, nullptr, collector.live_only && !host.live()});
            if (jobs_.back().ended) {
                mark_unknown(snapshot, collector, Reason::not_in_input);
            }
        }
    }

    void run()
    {
        for (auto running = start_ready(); !running.empty(); running = start_ready()) {
            Child::wait_for_any(running);
            for (Job& job : jobs_) {
                if (job.child && !job.ended && job.child->outcome() != Child::Outcome::running) {
                    end(job);
                }
            }
        }
        for (const Job& job : jobs_) {
            if (job.failure) {
                mark_unknown(snapshot_, *job.collector, *job.failure);
            }
        }
        std::sort(snapshot_.meta->incomplete.begin(), snapshot_.meta->incomplete.end());
    }

private:
    static bool needs(const Job& job, const Job& other)
    {
        return is_one_of(other.collector->name, job.collector->needs);
    }

    std::vector<Child*> start_ready()
    {
        std::vector<Child*> running;
        for (Job& job : jobs_) {
            const auto holds_up = [&](const Job& other) { return !other.ended && needs(job, other); };
            if (!job.ended && !job.child && std::none_of(jobs_.begin(), jobs_.end(), holds_up)) {
                start(job);
            }
            if (job.child && !job.ended) {
                running.push_back(job.child.get());
            }
        }
        return running;
    }

    void start(Job& job)
    {
        // One that others wait for gets half of the time that is left, so that its hang does not cost them theirs.
        const bool awaited = std::any_of(jobs_.begin(), jobs_.end(),
                                         [&](const Job& other) { return !other.ended && needs(other, job); });
        const auto now = Clock::now();
        job.child = std::make_unique<Child>(
            [&](SharedLog& log) {
                WireSink sink(log);
                job.collector->run(host_, Recorder(sink));
            },
            awaited ? now + (deadline_ - now) / 2 : deadline_);
    }

    void end(Job& job)
    {
        job.ended = true;
        replay(job.child->output(), snapshot_);
        if (job.child->outcome() == Child::Outcome::timed_out) {
            job.failure = Reason::timeout;
            snapshot_.meta->incomplete.push_back(fmt::format("the {} collector timed out", job.collector->name));
        } else if (job.child->outcome() == Child::Outcome::crashed) {
            job.failure = Reason::error;
            snapshot_.meta->incomplete.push_back(
                fmt::format("the {} collector crashed ({})", job.collector->name, job.child->cause()));
        }
        for (Job& other : jobs_) {
            if (job.failure && !other.ended && needs(other, job)) {
                other.failure = job.failure;
            }
        }
    }

    const Host& host_;
    Snapshot& snapshot_;
    Clock::time_point deadline_;
    std::vector<Job> jobs_;
};

} // namespace

Snapshot take_snapshot(const Root& root, const CollectOptions& options, std::span<const Collector> table)
{
    Snapshot snapshot = empty_snapshot(options);
    const Host host{root, options, snapshot};
    Schedule(host, snapshot, table).run();
    return snapshot;
}

Snapshot read_tree(const Root& root, const CollectOptions& options)
{
    Snapshot snapshot = empty_snapshot(options);
    for (const Collector& collector : collectors()) {
        if (collector.live_only) {
            mark_unknown(snapshot, collector, Reason::not_in_input);
        } else {
            collector.run({root, options, snapshot}, Recorder(snapshot));
        }
    }
    return snapshot;
}

} // namespace ra
