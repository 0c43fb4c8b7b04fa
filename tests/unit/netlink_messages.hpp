#pragma once

#include "collect/netlink/attributes.hpp"
#include "facts/recorder.hpp"

#include <linux/netlink.h>

// Netlink messages built by hand, and what was recorded from them.
namespace ra::test {

inline std::string padded(std::string bytes)
{
    bytes.resize(NLMSG_ALIGN(bytes.size()));
    return bytes;
}

template <typename T>
std::string raw(const T& value)
{
    return std::string(netlink::bytes_of(value));
}

inline std::string attribute(int type, const std::string& payload)
{
    const nlattr header{static_cast<std::uint16_t>(sizeof(nlattr) + payload.size()), static_cast<std::uint16_t>(type)};
    return padded(raw(header) + payload);
}

template <typename T>
std::string number(int type, std::type_identity_t<T> value)
{
    return attribute(type, raw(value));
}

inline std::string text(int type, const std::string& value)
{
    return attribute(type, value + '\0');
}

inline std::string ip(std::string_view host)
{
    const Address address = *parse_address(host);
    return raw(address.bytes).substr(0, address.bits() / 8);
}

class Recorded {
public:
    Recorded() { snapshot_.meta = Meta{}; }
    Recorder out() { return Recorder(snapshot_); }

    // The value as text, or the reason that there is none.
    std::string operator[](std::string_view key) const
    {
        const Fact fact = snapshot_.root().get(key);
        return fact.value != nullptr ? to_text(*fact.value) : std::string(name_of(fact.reason));
    }

private:
    Snapshot snapshot_;
};

} // namespace ra::test
