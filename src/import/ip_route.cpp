// ip route and ip rule. A netdev's routes and rules are each one fact, which only a listing of all of them can give.

#include "collect/netlink/routing.hpp"
#include "import/described_netdevs.hpp"
#include "import/tool_text.hpp"

#include <fmt/core.h>
#include <linux/rtnetlink.h>

#include <algorithm>
#include <map>

namespace ra {
namespace {

using netlink::PolicyRule;
using netlink::Route;

// A site's own names are in its rt_tables, which the output does not have.
std::optional<std::uint32_t> table_of(std::string_view word)
{
    for (const auto& [name, table] : {std::pair{"", RT_TABLE_MAIN},
                                      {"main", RT_TABLE_MAIN},
                                      {"default", RT_TABLE_DEFAULT},
                                      {"local", RT_TABLE_LOCAL}}) {
        if (word == name) {
            return table;
        }
    }
    return parse_integer(word);
}

bool is_route(const Words& words, std::string_view next)
{
    if (words.size() < 2) { // the head of a route with several next hops may be its destination alone
        return words.size() == 1 && next.starts_with("nexthop ") && (words[0] == "default" || parse_address(words[0]));
    }
    if (is_one_of(words[0], "local broadcast multicast anycast unreachable blackhole prohibit throw")) {
        return words[1] == "default" || parse_address(words[1]);
    }
    return (words[0] == "default" || words[0] == "nexthop" || parse_address(words[0])) &&
           (holds_word(words, "dev") || next.starts_with("nexthop ") || holds_word(words, "nhid")) &&
           is_one_of(words[1], "via dev proto table metric nhid from src scope tos weight");
}

std::optional<Address> gateway_of(const Words& words)
{
    const std::string_view via = word_after(words, "via");
    return parse_address(is_one_of(via, "inet inet6") ? word_after(words, via) : via);
}

// Nothing for a route that snapshots leave out. A table of 0 is one whose number is not known.
std::optional<Route> parse_route(const Words& words)
{
    const bool v6 = holds_word(words, "pref") || (contains(word_after(words, "via"), ":"));
    const auto destination = words[0] == "default" ? Address{.v6 = v6} : parse_address(words[0]);
    const std::uint32_t table = table_of(word_after(words, "table")).value_or(0);
    if (!destination || table == RT_TABLE_LOCAL || netlink::is_on_every_link(*destination)) {
        return std::nullopt;
    }
    const auto number = [&](std::string_view key) {
        const std::string_view word = word_after(words, key);
        return static_cast<std::uint32_t>(parse_integer(word == "lock" ? word_after(words, word) : word).value_or(0));
    };
    return Route{.destination = *destination,
                 .gateway = gateway_of(words),
                 .source = parse_address(word_after(words, "src")),
                 .metric = number("metric"),
                 .mtu = number("mtu"),
                 .table = table};
}

using Routes = std::map<std::string, std::vector<Route>>; // by netdev

void record_routes(const Routes& routes, const Snapshot& known, Merge& merge)
{
    std::map<std::string, Strings> texts;
    for (const View& netdev : known.at("netdev").children()) {
        texts[netdev.name()];
    }
    for (const auto& [name, all] : routes) {
        if (std::any_of(all.begin(), all.end(), [](const Route& route) { return route.table == 0; })) {
            merge.warn(fmt::format("{} has routes in a table whose number is not shown, so they are unknown; use "
                                   "`ip -N route show table all`",
                                   name));
            texts.erase(name);
            continue;
        }
        for (const Route& route : all) {
            texts[name].push_back(format_route(route));
        }
    }
    for (const auto& [name, all] : texts) {
        merge.netdev(name).set("routes", sorted_set(all));
    }
}

bool is_rule(const Words& words)
{
    return words.size() >= 4 && words[0].ends_with(':') && leading_number(words[0]) &&
           word_after(words, words[1] == "not" ? "not" : words[0]) == "from" &&
           (word_after(words, "from") == "all" || parse_address(word_after(words, "from")));
}

// Nothing for a rule that neither looks in a table nor drops.
std::optional<PolicyRule> parse_rule(const Words& words, bool v6)
{
    PolicyRule rule{.v6 = v6,
                    .from = parse_address(word_after(words, "from")),
                    .to = parse_address(word_after(words, "to")),
                    .input = std::string(word_after(words, "iif")),
                    .output = std::string(word_after(words, "oif"))};
    std::string action;
    if (const std::string_view table = word_after(words, "lookup"); !table.empty() && !table.starts_with('[')) {
        rule.table = table_of(table).value_or(0);
        action = "table " + netlink::table_name(rule.table);
    }
    for (const std::string_view word : {"blackhole", "unreachable", "prohibit"}) {
        action = holds_word(words, word) ? word : action;
    }
    const auto mark = parse_integer(split(word_after(words, "fwmark"), '/').front());
    rule.text = netlink::format_rule(rule, holds_word(words, "not"), mark, action);
    return action.empty() ? std::nullopt : std::optional(rule);
}

void record_rules(const std::vector<PolicyRule>& rules, bool v6, const Snapshot& known, Merge& merge)
{
    for (const View& netdev : known.at("netdev").children()) {
        if (netdev.get("addresses").value == nullptr || netdev.get("routes").value == nullptr) {
            continue;
        }
        std::vector<Address> addresses;
        for (const std::string& text : netdev.get("addresses").texts()) {
            if (const auto address = parse_address(text); address && !(address->v6 && is_link_local(*address))) {
                addresses.push_back(*address);
            }
        }
        std::vector<Route> routes;
        for (const std::string& text : netdev.get("routes").texts()) {
            if (const auto route = text.empty() ? std::nullopt : parse_route(split_words(text))) {
                routes.push_back(*route);
            }
        }
        Strings texts;
        for (const PolicyRule& rule : rules) {
            if (rule_concerns(rule, netdev.name(), addresses, routes)) {
                texts.push_back(rule.text);
            }
        }
        // One listing holds one family's rules, so it is all only for a netdev that has no address of the other.
        if (std::all_of(addresses.begin(), addresses.end(), [&](const Address& each) { return each.v6 == v6; }) &&
            (!addresses.empty() || !v6)) {
            merge.netdev(netdev.name()).set("rules", sorted_set(texts));
        }
    }
}

bool has_gap(const Block& block)
{
    return block.filtered || std::any_of(block.lines.begin(), block.lines.end(), [](auto& line) { return line.gap; });
}

} // namespace

void read_ip_route(Block& block, Merge& merge)
{
    Routes routes;
    std::optional<Route> last;
    bool any = false;
    bool local_table = false;
    for (std::size_t at = 0; at < block.lines.size(); ++at) {
        Line& line = block.lines[at];
        const Words words = line.taken ? Words() : split_words(line.text);
        if (!is_route(words, at + 1 < block.lines.size() ? std::string_view(block.lines[at + 1].text) : "")) {
            last = line.text.empty() ? last : std::nullopt;
            continue;
        }
        merge.take(line);
        any = true;
        local_table = local_table || word_after(words, "table") == "local";
        if (words[0] != "nexthop") {
            last = parse_route(words);
        } else if (last) {
            last->gateway = gateway_of(words);
        }
        if (const std::string name(word_after(words, "dev")); last && is_netdev_name(name)) {
            routes[name].push_back(*last);
        }
    }
    if (!any) {
        return;
    }
    // Only `table all` prints the name of the local table.
    if (!local_table || has_gap(block) ||
        (block.ran("ip") && block.has_word("-4 -6 dev proto scope type match root"))) {
        merge.warn("these may not be all routes, so routes are left unknown; use `ip route show table all`");
        return;
    }
    for (const auto& [name, all] : routes) {
        describe_netdev(merge, name, false);
    }
    merge.later([routes](const Snapshot& known, Merge& all) { record_routes(routes, known, all); });
}

void read_ip_rule(Block& block, Merge& merge)
{
    std::vector<PolicyRule> rules;
    const bool v6 = block.has_word("-6");
    bool numbered = true;
    int ends = 0; // every listing has a rule for the local table, and one for the main table
    for (Line& line : block.lines) {
        const Words words = !line.taken && contains(line.text, "from ") ? split_words(line.text) : Words();
        if (!is_rule(words)) {
            continue;
        }
        merge.take(line);
        const std::string_view table = word_after(words, "lookup");
        numbered = numbered && (table_of(table) || table.starts_with('['));
        ends += words.size() == 5 && words[2] == "all" && is_one_of(table, "local main 255 254") ? 1 : 0;
        if (const auto rule = parse_rule(words, v6)) {
            rules.push_back(*rule);
        }
    }
    if (rules.empty()) {
        return;
    }
    if (!numbered || has_gap(block) || (ends < 2 && !block.whole)) {
        merge.warn("these may not be all rules, or a table's number is not shown, so rules are left unknown; use "
                   "`ip -N rule`");
        return;
    }
    // The routes are themselves recorded later.
    merge.later([rules, v6](const Snapshot& known, Merge& all) { record_rules(rules, v6, known, all); }, Stage::joined);
}

} // namespace ra
