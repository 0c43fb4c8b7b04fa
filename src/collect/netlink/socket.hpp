#pragma once

#include "base/result.hpp"
#include "base/text.hpp"
#include "collect/netlink/attributes.hpp"

#include <functional>
#include <memory>

struct nl_sock;

namespace ra::netlink {

struct Request {
    int type;
    std::string header; // the family's own, such as an ifinfomsg
    std::vector<std::pair<int, std::string>> attributes;

    explicit Request(int message_type, std::string_view family_header = {}) : type(message_type), header(family_header)
    {
    }
    Request& add_number(int attribute, std::uint32_t number);
    Request& add_text(int attribute, const std::string& text);
};

// A reply is a message without its nlmsghdr. An error is the kernel's own errno, not libnl's lossy code for it; a
// socket that could not be opened answers every request with the reason.
class Socket {
public:
    using Visit = std::function<void(std::string_view reply)>;

    explicit Socket(int protocol);

    Result<std::string> ask(const Request& request);
    Result<Strings> dump(const Request& request);
    // For a dump that may be too large to keep: 0, or the errno. When the table changes during a dump, it starts again,
    // and `restart` must forget what was visited.
    int dump(const Request& request, const Visit& visit, const std::function<void()>& restart);

private:
    struct Free {
        void operator()(nl_sock* socket) const;
    };

    Result<std::uint32_t> send(const Request& request, int flags);
    int exchange(const Request& request, int flags, const Visit& visit);

    std::unique_ptr<nl_sock, Free> socket_;
    int error_ = 0;
};

// The answer to one request, which arrives in one or more datagrams.
struct Answer {
    std::uint32_t sequence;
    bool is_dump;
    bool ended = false;
    int error = 0; // EINTR for a dump during which the table changed

    void take(std::string_view datagram, const Socket::Visit& visit);
};

} // namespace ra::netlink
