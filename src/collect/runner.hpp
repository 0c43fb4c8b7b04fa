#pragma once

#include "collect/collector.hpp"

namespace ra {

// Runs each collector in a process of its own, as soon as those that it needs have ended, and returns within the
// timeout. One that hangs or crashes is named in meta.incomplete. Derived facts are not computed here.
Snapshot take_snapshot(const Root& root, const CollectOptions& options,
                       std::span<const Collector> table = collectors());

// The same in this process and without a deadline, for a tree that cannot hang because it is in memory.
Snapshot read_tree(const Root& root, const CollectOptions& options);

} // namespace ra
