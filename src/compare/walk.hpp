#pragma once

#include "compare/diff.hpp"
#include "compare/pairing.hpp"

namespace ra {

// What a fact is about.
struct Scope {
    enum class Kind { host, module, service, hardware };
    // An index in the device pairs, and a port number; empty for the whole device.
    using Owner = std::pair<std::size_t, std::string>;

    Kind kind = Kind::host;
    Names subject;
    std::size_t depth = 1; // the segments of a name that the subject stands for
    std::string name = {}; // of the module or service
    std::vector<Owner> owners = {};
    const Pair* netdev = nullptr;
};

// One fact that differs, before folding.
struct Change {
    const FactSpec* spec;
    Scope scope;
    Path path_a;
    Path path_b;
    std::optional<Value> a;
    std::optional<Value> b;
    std::optional<std::size_t> cause = {}; // the index of the change that it follows from
    bool lone_netdev = false;              // it stands for a netdev that only one side has

    const Path& path() const { return a || path_b.empty() ? path_a : path_b; }
};

struct Pairing {
    std::vector<Pair> devices;
    std::vector<Pair> adapters;
    std::vector<Pair> netdevs;
};

// Two snapshots, compared fact by fact.
struct Walk {
    std::vector<Change> changes; // settings and states
    std::vector<Change> others;  // layout, identity and usage
    std::vector<NotCompared> not_compared;
    std::size_t equal = 0;
    std::size_t compared = 0; // settings and states that both sides know
};

// The result points into `pairing`.
Walk walk_snapshots(const Snapshot& a, const Snapshot& b, const Pairing& pairing);

// The facts that neither side has a value for because one or both could not read them.
std::vector<NotCompared> unread_on_both(const Snapshot& a, const Snapshot& b, const Pairing& pairing);
NotCompared not_compared(const Path& a, std::optional<Reason> reason_a, const Path& b, std::optional<Reason> reason_b);

// Sets the cause of each change that has one among the others.
void find_causes(std::vector<Change>& changes, const Snapshot& a, const Snapshot& b);

Difference to_difference(const Change& change);

// Sorts layout, identity and usage into the diff's notes and what it hides.
void add_notes(Diff& diff, const std::vector<Change>& others, const Pairing& pairing, const std::vector<Path>& ignore);

} // namespace ra
