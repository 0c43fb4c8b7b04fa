#pragma once

#include "base/result.hpp"
#include "collect/netlink/socket.hpp"
#include "facts/recorder.hpp"

#include <map>
#include <set>

namespace ra::netlink {

// A netdev, as RTM_GETLINK gives it.
struct Link {
    int index = 0;
    std::string name;
    std::string kind; // the kernel's word, or "physical"
    int parent = 0;   // of a VLAN, macvlan or IPoIB child; -1 if that is in another namespace
    int master = 0;
    bool representor = false;
    std::string reply;

    Attributes attributes() const;
    // Those of its kind. Older ib_ipoib, as in MLNX_OFED before 5.5, gives them only for children made over netlink.
    bool has_settings() const;
};
using Links = std::map<int, Link>; // by index

std::optional<Link> decode_link(std::string_view reply);
Result<Links> dump_links(Socket& socket);
const Link* find_link(const Links& links, std::string_view name);

// `carriers`, the VLANs, IPoIB children and bonds above them, and the parents and members under all of those.
std::set<int> related_links(const Links& links, std::set<int> carriers);

// Everything about a link but its addresses.
void record_link(const Link& link, const Links& links, const Recorder& out);

// From RTM_GETADDR: a link's index and one of its addresses. Nothing for one that cannot be used yet.
std::optional<std::pair<int, Address>> decode_link_address(std::string_view reply);

} // namespace ra::netlink
