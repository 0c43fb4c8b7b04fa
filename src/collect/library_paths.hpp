#pragma once

#include "base/root.hpp"

namespace ra {

// Where the dynamic linker looks when no variable redirects it: the folders that its cache names for libibverbs, best
// first, and then its own.
Strings library_folders(const Root& root);

// The 64-bit libibverbs.so.1 in the first of the folders that has one, without links.
Result<std::string> find_verbs_library(const Root& root, const Strings& folders);

} // namespace ra
