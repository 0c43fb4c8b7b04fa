#include "base/address.hpp"

#include "base/text.hpp"

#include <arpa/inet.h>

#include <algorithm>

namespace ra {

std::optional<Address> parse_address(std::string_view text)
{
    const auto slash = text.find('/');
    const std::string host(text.substr(0, slash));
    Address address{.v6 = contains(host, ":")};
    if (inet_pton(address.v6 ? AF_INET6 : AF_INET, host.c_str(), address.bytes.data()) != 1) {
        return std::nullopt;
    }
    const auto prefix = slash == std::string_view::npos ? address.bits() : parse_integer(text.substr(slash + 1));
    if (!prefix || *prefix < 0 || *prefix > address.bits()) {
        return std::nullopt;
    }
    address.prefix = static_cast<int>(*prefix);
    return address;
}

std::string format_host(const Address& address)
{
    std::array<char, INET6_ADDRSTRLEN> text{};
    inet_ntop(address.v6 ? AF_INET6 : AF_INET, address.bytes.data(), text.data(), text.size());
    return text.data();
}

std::string format_address(const Address& address)
{
    return format_host(address) + "/" + std::to_string(address.prefix);
}

Address network_of(Address address)
{
    int kept = address.prefix;
    for (std::uint8_t& byte : address.bytes) {
        byte &= static_cast<std::uint8_t>(0xff00 >> std::clamp(kept, 0, 8));
        kept -= 8;
    }
    return address;
}

bool in_network(const Address& address, const Address& network)
{
    return network_of({address.v6, address.bytes, network.prefix}) == network_of(network);
}

bool is_link_local(const Address& address)
{
    const auto& bytes = address.bytes;
    return address.v6 ? bytes[0] == 0xfe && (bytes[1] & 0xc0) == 0x80 : bytes[0] == 169 && bytes[1] == 254;
}

Address unmapped(const Address& address)
{
    constexpr Address mapped{true, {0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0xff, 0xff}, 96};
    if (!in_network(address, mapped)) {
        return address;
    }
    const auto& bytes = address.bytes;
    return {false, {bytes[12], bytes[13], bytes[14], bytes[15]}, std::max(address.prefix - mapped.prefix, 0)};
}

} // namespace ra
