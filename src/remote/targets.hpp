#pragma once

#include "base/text.hpp"

#include <string>
#include <vector>

namespace ra {

// A node to ask. Its name is safe as an operand, as a shell word and as a file name.
struct Destination {
    std::string name;
    std::string user = {}; // these two only from ssh://
    std::string port = {};
};

inline bool is_ssh_address(std::string_view text)
{
    return text.starts_with("ssh://");
}

// ssh://[USER@]HOST[:PORT], with an IPv6 address in brackets. Throws an Error for anything else.
Destination parse_ssh_address(std::string_view address);

// The nodes of some node sets, or of some ssh:// addresses: at least one, each once, in natural order.
// Groups and wildcards are looked up by ClusterShell's own program.
std::vector<Destination> targets_of(const Strings& sets);

} // namespace ra
