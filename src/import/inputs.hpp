#pragma once

#include "import/merge.hpp"

namespace ra {

constexpr std::size_t largest_text = 64 << 20;

// A file or folder that the user named, or standard input.
struct Input {
    std::string path;                 // "-" for standard input
    std::optional<std::string> bytes; // if they have been read already
};

struct ImportedHost {
    std::string name; // empty if no input says
    Imported imported;
};

// One snapshot of all the inputs, or one for each host where they name several. Throws an Error if an input cannot be
// read, or if nothing in any of them is recognised.
std::vector<ImportedHost> import_inputs(std::vector<Input> inputs);

} // namespace ra
