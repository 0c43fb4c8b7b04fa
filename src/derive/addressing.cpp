// Addresses, routes and rules with this host's identity taken out, so that twins agree.

#include "base/address.hpp"
#include "derive/derivation.hpp"
#include "derive/topics.hpp"

#include <algorithm>
#include <set>

namespace ra {
namespace {

std::vector<Address> addresses_of(Derivation& reading, const View& netdev)
{
    std::vector<Address> addresses;
    for (const std::string& text : reading.read(netdev, "addresses").texts()) {
        if (const auto address = parse_address(text)) {
            addresses.push_back(*address);
        }
    }
    return addresses;
}

std::optional<Value> as_set(const std::set<std::string>& items)
{
    return Strings(items.begin(), items.end());
}

void derive_subnets(Snapshot& snapshot, const View& netdev)
{
    Derivation reading;
    std::set<std::string> subnets;
    for (const Address& address : addresses_of(reading, netdev)) {
        // The network of a host address, as routed fabrics use them, would be the host's identity.
        if (address.prefix >= address.bits() - 1) {
            subnets.insert((address.v6 ? "ipv6 point-to-point /" : "ipv4 point-to-point /") +
                           std::to_string(address.prefix));
        } else if (!address.v6 || !is_link_local(address)) {
            subnets.insert(format_address(network_of(address)));
        }
    }
    reading.store(snapshot, netdev, "subnets", as_set(subnets));
}

// "own" for one of the netdev's addresses, "peer" or "link" for what belongs to a point-to-point address.
std::string anonymous_address(std::string_view text, const std::vector<Address>& own)
{
    if (const auto address = parse_address(text)) {
        for (const Address& mine : own) {
            if (address->prefix == address->bits() && in_network(mine, *address)) {
                return "own";
            }
            if (mine.prefix == mine.bits() - 1 && address->prefix >= mine.prefix && in_network(*address, mine)) {
                return address->prefix == mine.prefix ? "link" : "peer";
            }
        }
    }
    return std::string(text);
}

// Table numbers and metrics are often handed out in the order in which interfaces appear.
std::string anonymous_line(std::string_view line, const std::vector<Address>& own)
{
    const auto words = split_words(line);
    Strings kept;
    for (std::size_t i = 0; i < words.size(); ++i) {
        const std::string_view before = i > 0 ? words[i - 1] : "";
        if (words[i] == "metric" || words[i] == "src") {
            ++i;
        } else if (before == "table") {
            kept.emplace_back(words[i] == "main" ? "main" : "other");
        } else if (before == "iif" || before == "oif") {
            kept.emplace_back("netdev");
        } else {
            kept.push_back(anonymous_address(words[i], own));
        }
    }
    return join(kept, " ");
}

void derive_anonymous(Snapshot& snapshot, const View& netdev, std::string_view from, std::string_view to)
{
    Derivation reading;
    const std::vector<Address> own = addresses_of(reading, netdev);
    std::set<std::string> lines;
    for (const std::string& line : reading.read(netdev, from).texts()) {
        lines.insert(anonymous_line(line, own));
    }
    reading.store(snapshot, netdev, to, as_set(lines));
}

} // namespace

void derive_addressing(Snapshot& snapshot)
{
    for (const View& netdev : snapshot.at("netdev").children()) {
        derive_subnets(snapshot, netdev);
        derive_anonymous(snapshot, netdev, "routes", "routing");
        derive_anonymous(snapshot, netdev, "rules", "policy");
    }
}

} // namespace ra
