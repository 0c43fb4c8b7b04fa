#include "facts/catalogue/topics.hpp"

namespace ra::topics {

Rows kernel_log()
{
    // clang-format off
    static constexpr Row rows[] = {
        {"log.*", integer, usage, low, "How often the kernel log of this boot shows an event; rdma-audit explain says what it means.", root_only},
        {"log_by_pci.*.*", integer, usage, low, "How often the kernel log of this boot shows an event at one PCI address.", root_only},
    };
    // clang-format on
    return rows;
}

} // namespace ra::topics
