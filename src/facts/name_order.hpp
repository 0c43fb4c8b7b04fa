#pragma once

#include <algorithm>
#include <string_view>

namespace ra {

// Negative, 0 or positive, in byte order. Names mostly differ in their first bytes, where a call to memcmp() costs
// more than the comparison, and looking names up is a large part of judging a node.
inline int compare_names(std::string_view a, std::string_view b)
{
    const auto [x, y] = std::mismatch(a.begin(), a.end(), b.begin(), b.end());
    if (x == a.end() || y == b.end()) {
        return (x != a.end() ? 1 : 0) - (y != b.end() ? 1 : 0);
    }
    return static_cast<unsigned char>(*x) - static_cast<unsigned char>(*y);
}

} // namespace ra
