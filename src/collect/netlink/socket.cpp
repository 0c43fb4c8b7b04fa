#include "collect/netlink/socket.hpp"

#include <netlink/attr.h>
#include <netlink/msg.h>
#include <netlink/netlink.h>

#include <cerrno>
#include <cstdlib>

namespace ra::netlink {
namespace {

constexpr int dump_attempts = 10;
constexpr std::size_t largest_dump_datagram = 32768;

int last_error()
{
    return errno != 0 ? errno : EIO;
}

} // namespace

Request& Request::add_number(int attribute, std::uint32_t number)
{
    attributes.emplace_back(attribute, bytes_of(number));
    return *this;
}

Request& Request::add_text(int attribute, const std::string& text)
{
    attributes.emplace_back(attribute, text + '\0');
    return *this;
}

void Answer::take(std::string_view datagram, const Socket::Visit& visit)
{
    int left = static_cast<int>(datagram.size());
    // libnl takes no const messages, but only reads them.
    auto* message = reinterpret_cast<nlmsghdr*>(const_cast<char*>(datagram.data()));
    for (; !ended && nlmsg_ok(message, left) != 0; message = nlmsg_next(message, &left)) {
        if (message->nlmsg_seq != sequence) {
            continue;
        }
        if ((message->nlmsg_flags & NLM_F_DUMP_INTR) != 0) {
            error = EINTR;
        }
        const std::string_view payload(static_cast<const char*>(nlmsg_data(message)), nlmsg_datalen(message));
        if (message->nlmsg_type == NLMSG_ERROR || message->nlmsg_type == NLMSG_DONE) {
            // A dump that fails half way says so in its NLMSG_DONE, which nl_recvmsgs takes for success.
            const int fallback = message->nlmsg_type == NLMSG_ERROR ? -EBADMSG : 0;
            const int code = decode<int>(payload.substr(0, sizeof(int))).value_or(fallback);
            error = code < 0 ? -code : error;
            ended = true;
        } else if (message->nlmsg_type != NLMSG_NOOP) {
            visit(payload);
            ended = !is_dump;
        }
    }
    if (!ended && left > 0) {
        error = EBADMSG;
        ended = true;
    }
}

void Socket::Free::operator()(nl_sock* socket) const
{
    nl_socket_free(socket);
}

Socket::Socket(int protocol) : socket_(nl_socket_alloc())
{
    errno = 0;
    if (!socket_) {
        error_ = ENOMEM;
    } else if (nl_connect(socket_.get(), protocol) < 0) {
        error_ = last_error();
    } else {
        nl_socket_disable_auto_ack(socket_.get());
        nl_socket_set_msg_buf_size(socket_.get(), largest_dump_datagram);
        nl_socket_enable_msg_peek(socket_.get());
    }
}

Result<std::uint32_t> Socket::send(const Request& request, int flags)
{
    const std::unique_ptr<nl_msg, void (*)(nl_msg*)> message(nlmsg_alloc_simple(request.type, flags), nlmsg_free);
    std::string header = request.header;
    if (!message || (!header.empty() && nlmsg_append(message.get(), header.data(), header.size(), NLMSG_ALIGNTO) < 0)) {
        return Errno{ENOMEM};
    }
    for (const auto& [type, payload] : request.attributes) {
        if (nla_put(message.get(), type, static_cast<int>(payload.size()), payload.data()) < 0) {
            return Errno{EMSGSIZE};
        }
    }
    errno = 0;
    if (nl_send_auto(socket_.get(), message.get()) < 0) {
        return Errno{last_error()};
    }
    return nlmsg_hdr(message.get())->nlmsg_seq;
}

int Socket::exchange(const Request& request, int flags, const Visit& visit)
{
    if (error_ != 0) {
        return error_;
    }
    const Result<std::uint32_t> sequence = send(request, flags);
    if (!sequence) {
        return sequence.error();
    }
    Answer answer{.sequence = *sequence, .is_dump = flags == NLM_F_DUMP};
    while (!answer.ended) {
        sockaddr_nl sender{};
        unsigned char* bytes = nullptr;
        errno = 0;
        const int size = nl_recv(socket_.get(), &sender, &bytes, nullptr);
        if (size <= 0) {
            return last_error();
        }
        const std::unique_ptr<unsigned char, void (*)(void*)> owner(bytes, std::free);
        if (sender.nl_pid == 0) { // the kernel
            answer.take({reinterpret_cast<const char*>(bytes), static_cast<std::size_t>(size)}, visit);
        }
    }
    return answer.error;
}

Result<std::string> Socket::ask(const Request& request)
{
    std::optional<std::string> answer;
    const int error = exchange(request, 0, [&](std::string_view reply) { answer = reply; });
    if (error != 0 || !answer) {
        return Errno{error != 0 ? error : ENODATA};
    }
    return std::move(*answer);
}

int Socket::dump(const Request& request, const Visit& visit, const std::function<void()>& restart)
{
    int error = exchange(request, NLM_F_DUMP, visit);
    for (int attempt = 1; error == EINTR && attempt < dump_attempts; ++attempt) {
        restart();
        error = exchange(request, NLM_F_DUMP, visit);
    }
    return error;
}

Result<Strings> Socket::dump(const Request& request)
{
    Strings replies;
    const int error =
        dump(request, [&](std::string_view reply) { replies.emplace_back(reply); }, [&] { replies.clear(); });
    if (error != 0) {
        return Errno{error};
    }
    return replies;
}

} // namespace ra::netlink
