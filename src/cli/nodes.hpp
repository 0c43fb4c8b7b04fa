#pragma once

#include "cli/command.hpp"
#include "facts/snapshot.hpp"

#include <string>
#include <vector>

namespace ra {

// --root, --host-root, --exclude-device, --user and --timeout
std::vector<Option> host_options();
// --dir
Option dir_option();
// --ignore, and what it was given. A pattern that can match no fact of the catalogue gets a warning.
Option ignore_option();
std::vector<Path> ignored_patterns(const Arguments& arguments);

// A snapshot of this host, or of the tree that the options name, without derived facts.
Snapshot snapshot_host(const Arguments& arguments);

// The snapshot that a NODE on the command line stands for, with its derived facts and its label.
// Warnings go to standard error.
Snapshot load_node(const std::string& node, const Arguments& arguments);

// The NODEs, with each folder of snapshots replaced by its files.
Strings expand_nodes(const Strings& nodes);

} // namespace ra
