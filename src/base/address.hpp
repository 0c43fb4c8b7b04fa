#pragma once

#include <array>
#include <compare>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace ra {

// An IPv4 or IPv6 address with a prefix length.
struct Address {
    bool v6 = false;
    std::array<std::uint8_t, 16> bytes{}; // IPv4 takes the first four
    int prefix = 0;

    auto operator<=>(const Address&) const = default;
    int bits() const { return v6 ? 128 : 32; }
};

// "10.0.1.5/24" or "fe80::1"; without a length, the prefix is the whole address.
std::optional<Address> parse_address(std::string_view text);
std::string format_host(const Address& address);    // "10.0.1.5"
std::string format_address(const Address& address); // "10.0.1.5/24"

Address network_of(Address address);
bool in_network(const Address& address, const Address& network);
bool is_link_local(const Address& address);
// The IPv4 address inside ::ffff:a.b.c.d; any other address as it is.
Address unmapped(const Address& address);

} // namespace ra
