#pragma once

#include "facts/catalogue.hpp"

#include <array>
#include <span>

// The catalogue's tables, a file per topic. Among differences of equal impact a diff puts first the fact that comes
// first here.
namespace ra::topics {

using enum Type;
using enum Class;
using enum Impact;

// A FactSpec before its {a,b} choices are spelt out.
struct Row {
    std::string_view pattern;
    Type type;
    Class kind;
    Impact impact;
    std::string_view why;
    unsigned traits = 0;
    std::string_view follows = {};
    std::string_view words = {};
    int since = 1;
};

using Rows = std::span<const Row>;

Rows netdevs();
Rows ports();
Rows limits();
Rows devices();
Rows pcie();
Rows modules();
Rows stack();
Rows lustre();
Rows host();
Rows kernel_log();
Rows declarations();

inline constexpr std::array all{netdevs, ports,  limits, devices,    pcie,        modules,
                                stack,   lustre, host,   kernel_log, declarations};

} // namespace ra::topics
