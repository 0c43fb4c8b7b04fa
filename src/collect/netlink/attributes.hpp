#pragma once

#include "base/address.hpp"

#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

namespace ra::netlink {

// A copy, since netlink aligns to four bytes only. A number must fill `bytes`; a struct may have grown since our
// headers.
template <typename T>
std::optional<T> decode(std::string_view bytes)
{
    if (std::is_integral_v<T> ? bytes.size() != sizeof(T) : bytes.size() < sizeof(T)) {
        return std::nullopt;
    }
    T value;
    bytes.copy(reinterpret_cast<char*>(&value), sizeof(T));
    return value;
}

template <typename T>
std::string_view bytes_of(const T& value)
{
    return {reinterpret_cast<const char*>(&value), sizeof(T)};
}

// Nothing unless `family` is AF_INET or AF_INET6 and `bytes` has that family's length.
std::optional<Address> decode_address(int family, std::string_view bytes);
// A hardware address of any length: "52:54:00:12:34:56".
std::string format_hardware_address(std::string_view bytes);

// A run of attributes, up to the first that is malformed. It points into the message.
class Attributes {
public:
    Attributes() = default;
    // Those that follow a family's header of `header_size` bytes.
    explicit Attributes(std::string_view bytes, std::size_t header_size = 0);

    std::optional<std::string_view> find(int type) const;
    bool has(int type) const { return find(type).has_value(); }
    // Every payload of a repeated attribute.
    std::vector<std::string_view> all(int type) const;

    template <typename T>
    std::optional<T> get(int type) const
    {
        return decode<T>(find(type).value_or(std::string_view()));
    }
    // Up to the first NUL; empty if there is no such attribute.
    std::string text(int type) const;
    std::optional<Address> address(int type, int family) const;
    // Empty if there is no such attribute.
    Attributes nested(int type) const;

private:
    std::string_view bytes_;
};

} // namespace ra::netlink
