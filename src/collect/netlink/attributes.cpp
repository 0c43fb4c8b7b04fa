#include "collect/netlink/attributes.hpp"

#include <fmt/core.h>
#include <netlink/attr.h>
#include <sys/socket.h>

#include <cstring>

namespace ra::netlink {
namespace {

// Calls `visit` with each payload of that type, until it returns false.
template <typename Visit>
void walk(std::string_view bytes, int type, Visit visit)
{
    int left = static_cast<int>(bytes.size());
    for (const auto* at = reinterpret_cast<const nlattr*>(bytes.data()); nla_ok(at, left) != 0;
         at = nla_next(at, &left)) {
        if (nla_type(at) == type && !visit(std::string_view(static_cast<const char*>(nla_data(at)), nla_len(at)))) {
            return;
        }
    }
}

} // namespace

std::optional<Address> decode_address(int family, std::string_view bytes)
{
    Address address{.v6 = family == AF_INET6};
    if ((family != AF_INET && family != AF_INET6) || bytes.size() * 8 != static_cast<std::size_t>(address.bits())) {
        return std::nullopt;
    }
    std::memcpy(address.bytes.data(), bytes.data(), bytes.size());
    address.prefix = address.bits();
    return address;
}

std::string format_hardware_address(std::string_view bytes)
{
    std::string text;
    for (const char byte : bytes) {
        text += fmt::format("{}{:02x}", text.empty() ? "" : ":", static_cast<unsigned char>(byte));
    }
    return text;
}

Attributes::Attributes(std::string_view bytes, std::size_t header_size)
{
    if (const std::size_t start = NLMSG_ALIGN(header_size); start < bytes.size()) {
        bytes_ = bytes.substr(start);
    }
}

std::optional<std::string_view> Attributes::find(int type) const
{
    std::optional<std::string_view> found;
    walk(bytes_, type, [&](std::string_view payload) {
        found = payload;
        return false;
    });
    return found;
}

std::vector<std::string_view> Attributes::all(int type) const
{
    std::vector<std::string_view> found;
    walk(bytes_, type, [&](std::string_view payload) {
        found.push_back(payload);
        return true;
    });
    return found;
}

std::string Attributes::text(int type) const
{
    const std::string_view payload = find(type).value_or(std::string_view());
    return std::string(payload.substr(0, payload.find('\0')));
}

std::optional<Address> Attributes::address(int type, int family) const
{
    return decode_address(family, find(type).value_or(std::string_view()));
}

Attributes Attributes::nested(int type) const
{
    return Attributes(find(type).value_or(std::string_view()));
}

} // namespace ra::netlink
