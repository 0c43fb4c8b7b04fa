#pragma once

#include "base/address.hpp"

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

// Replies to RTM_GETROUTE, RTM_GETRULE and RTM_GETNEIGH, in the words of the catalogue.
namespace ra::netlink {

// One next hop of a unicast route.
struct Route {
    int link = 0; // 0 when the kernel names only a next-hop object
    Address destination;
    std::optional<Address> gateway;
    std::optional<Address> source;
    std::uint32_t metric = 0;
    std::uint32_t mtu = 0;
    std::uint32_t table = 0;
};

// "main", "default", "local" or the number.
std::string table_name(std::uint32_t table);
// Multicast and fe80::/64, whose routes say nothing about a netdev.
bool is_on_every_link(const Address& destination);

// Nothing for the local table, multicast, fe80::/64 and cached routes.
std::vector<Route> decode_routes(std::string_view reply);
std::string format_route(const Route& route);

struct PolicyRule {
    bool v6 = false;
    std::optional<Address> from;
    std::optional<Address> to;
    std::string input;
    std::string output;
    std::uint32_t table = 0; // 0 for a rule that drops
    std::string text;
};

// The text of a rule; `action` is "table NAME", or the word of one that drops.
std::string format_rule(const PolicyRule& rule, bool inverted, std::optional<std::uint32_t> mark,
                        std::string_view action);
// Nothing for a rule that neither looks in a table nor drops.
std::optional<PolicyRule> decode_rule(std::string_view reply);
bool rule_concerns(const PolicyRule& rule, std::string_view netdev, const std::vector<Address>& addresses,
                   const std::vector<Route>& routes);

// A link's index and "ADDRESS MAC", for a permanent entry.
std::optional<std::pair<int, std::string>> decode_static_neighbour(std::string_view reply);

} // namespace ra::netlink
