#include "import/format.hpp"

#include <algorithm>

namespace ra {

// Each is defined in the file of its tool.
// clang-format off

// RDMA tools

// Network and PCI tools

// Firmware tools

// The host and its software

std::span<const Format> formats()
{
    // Formats with a heading of their own come before those that are recognised from a single line.
    static const std::vector<Format> table{
        // RDMA tools

        // Network and PCI tools

        // Firmware tools

        // The host and its software
    };
    return table;
}
// clang-format on

bool read_block(Block& block, Merge& merge)
{
    for (const Format& format : formats()) {
        merge.begin(block.input, format.name);
        format.read(block, merge);
    }
    merge.pass_over(block);
    return std::any_of(block.lines.begin(), block.lines.end(), [](const Line& line) { return line.taken; });
}

} // namespace ra
