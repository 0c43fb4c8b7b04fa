#pragma once

#include "collect/collector.hpp"

namespace ra {

// Runs the collectors in turn in a child process, and returns within the timeout. When one is slow or crashes, those
// after it go on in a new process. One that hangs or crashes is named in meta.incomplete. Derived facts are not
// computed here.
Snapshot take_snapshot(const Root& root, const CollectOptions& options,
                       std::span<const Collector> table = collectors());

// The same in this process and without a deadline, for a tree that cannot hang because it is in memory.
Snapshot read_tree(const Root& root, const CollectOptions& options);

} // namespace ra
