#pragma once

#include <cstdint>
#include <string_view>

namespace ra {

// SipHash-2-4, a pseudorandom function. It is written out here because a cryptography library would be one more
// thing that the host must have.
struct KeyedHash {
    std::uint64_t key0;
    std::uint64_t key1;

    std::uint64_t operator()(std::string_view message) const;
};

} // namespace ra
