// ip link and ip address, with or without -d, -s and -o.

#include "base/address.hpp"
#include "import/described_netdevs.hpp"
#include "import/tool_text.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

namespace ra {
namespace {

// The kinds that ip -d names at the start of a line.
constexpr std::string_view kinds =
    "vlan bond ipoib macvlan macvtap ipvlan ipvtap macsec bridge team veth tun dummy vrf "
    "vxlan geneve gre gretap ipip sit ip6tnl ip6gre wireguard openvswitch ifb netkit";

struct Link {
    std::string name;
    std::string lower; // what follows the @
    Words heading;
    std::vector<Words> details;
    bool ended = false; // the next heading, or the end of whole output, follows its last line

    Words line(std::string_view first) const
    {
        const auto found = std::find_if(details.begin(), details.end(), [&](auto& words) { return words[0] == first; });
        return found != details.end() ? *found : Words();
    }
    std::string_view find(std::string_view key) const
    {
        const auto found =
            std::find_if(details.begin(), details.end(), [&](auto& all) { return holds_word(all, key); });
        return found != details.end() ? word_after(*found, key) : std::string_view();
    }
    bool detailed() const { return !find("promiscuity").empty(); }
};

bool is_index(std::string_view word)
{
    return word.ends_with(':') && parse_integer(word.substr(0, word.size() - 1));
}

// 7: ens1.100@ens1: <BROADCAST,MULTICAST,UP,LOWER_UP> mtu 9000 qdisc noqueue master bond0 state UP
std::optional<Link> parse_heading(std::string_view text)
{
    const Words words = split_words(text);
    if (words.size() < 4 || !is_index(words[0]) || !words[1].ends_with(':') || !holds_word(words, "mtu")) {
        return std::nullopt;
    }
    const std::string_view whole = words[1].substr(0, words[1].size() - 1);
    const auto [name, lower] = split_once(whole, '@').value_or(std::pair(whole, std::string_view()));
    return is_netdev_name(name) ? std::optional(Link{std::string(name), std::string(lower), words}) : std::nullopt;
}

bool is_detail(const Words& words)
{
    const std::string_view first = words[0];
    return first.starts_with("link/") || first.ends_with("_slave") || is_one_of(first, kinds) ||
           is_one_of(first, "inet inet6 valid_lft altname alias RX: TX: RX TX vf ingress-qos-map egress-qos-map "
                            "addrgenmode numtxqueues promiscuity prog/xdp") ||
           std::all_of(words.begin(), words.end(), [](std::string_view word) { return is_digit(word[0]); });
}

// The kernel's word, or "physical". Empty where only ip -d would tell.
std::string_view kind_of(const Link& link)
{
    for (const Words& words : link.details) {
        if (is_one_of(words[0], kinds)) {
            return words[0];
        }
    }
    if (!link.line("link/loopback").empty() || !link.line("link/none").empty()) {
        return "other";
    }
    // A bond of IPoIB netdevs has their type of address.
    if (!link.line("link/infiniband").empty() && !contains(link.heading[2], "MASTER")) {
        return "ipoib";
    }
    return !link.line("link/ether").empty() && !link.find("parentbus").empty() ? "physical"
           : !link.line("link/ether").empty() && link.detailed() && link.ended && link.lower.empty() &&
                   holds_word(link.line("link/ether"), "numtxqueues")
               ? "physical"
               : "";
}

// egress-qos-map { 0:3 1:3 }
void record_priority_map(const Link& link, std::string_view title, std::string_view key, const Recorder& out)
{
    const Words words = link.line(title);
    if (words.empty() ? !link.ended : !holds_word(words, "}")) {
        return;
    }
    Strings pairs;
    for (const std::string_view word : std::span(words.begin(), std::find(words.begin(), words.end(), "}"))) {
        if (contains(word, ":") && !word.ends_with(":0")) {
            pairs.emplace_back(word);
        }
    }
    out.set(key, sorted_set(pairs));
}

void record_number(const Recorder& out, std::string_view key, std::string_view word)
{
    if (const auto number = parse_integer(word)) {
        out.set(key, *number);
    }
}

void record_word(const Recorder& out, std::string_view key, std::string_view word)
{
    if (!word.empty()) {
        out.set(key, word);
    }
}

void record_layer(const Link& link, std::string_view kind, const Recorder& out)
{
    const Words words = link.line(kind);
    if (kind == "vlan") {
        record_number(out, "vlan.id", word_after(words, "id"));
        record_word(out, "vlan.protocol", lower(word_after(words, "protocol")));
        record_priority_map(link, "egress-qos-map", "vlan.egress_map", out);
        record_priority_map(link, "ingress-qos-map", "vlan.ingress_map", out);
    } else if (kind == "bond") {
        record_word(out, "bond.mode", word_after(words, "mode"));
        record_word(out, "bond.hash_policy", word_after(words, "xmit_hash_policy"));
        record_word(out, "bond.lacp_rate", word_after(words, "lacp_rate"));
        record_word(out, "bond.active_member", word_after(words, "active_slave"));
        record_number(out, "bond.miimon", word_after(words, "miimon"));
    } else if (kind == "ipoib") {
        record_word(out, "ipoib.mode", word_after(words, "mode"));
        if (const auto umcast = parse_hex(word_after(words, "umcast"))) {
            out.set("ipoib.umcast", *umcast != 0);
        }
        if (const auto pkey = parse_hex(word_after(words, "pkey"))) {
            out.set("ipoib.pkey", fmt::format("{:#06x}", *pkey));
        }
    }
    for (const std::string_view layer : {"vlan", "bond", "ipoib"}) {
        if (layer != kind) {
            out.at(layer).unread("*", Reason::absent);
        }
    }
}

void record_place_in_stack(const Link& link, std::string_view kind, const Recorder& out)
{
    // For other kinds the @ names a peer or a tunnel's way out, and "if5" is in another namespace.
    const bool stacked = kind.empty() || is_one_of(kind, "vlan ipoib macvlan macvtap ipvlan ipvtap macsec");
    const bool elsewhere = link.lower.starts_with("if") && parse_integer(link.lower.substr(2));
    if (link.lower.empty() || link.lower == "NONE" || !stacked) {
        out.unread("parent", Reason::absent);
    } else if (!elsewhere) {
        out.set("parent", link.lower);
    }
    const std::string_view master = word_after(link.heading, "master");
    if (master.empty()) {
        if (holds_word(link.heading, "state")) {
            out.unread("master*", Reason::absent);
        }
        return;
    }
    out.set("master", master);
    for (const Words& words : link.details) {
        if (words[0].ends_with("_slave")) {
            const std::string_view word = words[0].substr(0, words[0].find('_'));
            out.set("master_kind", is_one_of(word, "bond bridge vrf team openvswitch") ? word : "other");
        }
    }
}

// inet 10.0.1.5/24 brd ..., or inet 10.0.1.5 peer 10.0.1.6/32. False if the line holds no address.
bool add_address(std::span<const std::string_view> words, std::set<Address>& addresses)
{
    auto address = words.size() > 1 ? parse_address(words[1]) : std::nullopt;
    const auto peer = parse_address(word_after(words, "peer"));
    if (!address || (!peer && !contains(words[1], "/"))) {
        return false;
    }
    address->prefix = peer ? peer->prefix : address->prefix;
    if (!holds_word(words, "tentative")) {
        addresses.insert(*address);
    }
    return true;
}

void record_addresses(const std::set<Address>& addresses, const Recorder& out)
{
    Strings texts;
    for (const Address& address : addresses) {
        texts.push_back(format_address(address));
    }
    out.set("addresses", texts);
}

bool narrows_addresses(const Block& block)
{
    return block.filtered || (block.ran("ip") && block.has_word("-4 -6 -f -family scope to label dynamic permanent "
                                                                "primary secondary"));
}

// With -4 or -6 there is no link/ line, and ip link says "mode DEFAULT" where ip address does not.
void record_link_addresses(const Link& link, bool lists_addresses, const Recorder& out)
{
    std::set<Address> addresses;
    for (const Words& words : link.details) {
        if (is_one_of(words[0], "inet inet6") && !add_address(words, addresses)) {
            return;
        }
    }
    const bool all_families = !link.details.empty() && link.details[0][0].starts_with("link/");
    if (lists_addresses && all_families && !holds_word(link.heading, "mode") && (link.ended || !addresses.empty())) {
        record_addresses(addresses, out);
    }
}

void record_link(const Link& link, const Recorder& out, const Recorder& inferred)
{
    // A web page may have swallowed the flags as a tag.
    if (const std::string_view flags = link.heading[2]; flags.starts_with('<') && flags.ends_with('>')) {
        const Words names = split(flags.substr(1, flags.size() - 2), ',');
        out.set("up", holds_word(names, "UP"));
        out.set("carrier", holds_word(names, "LOWER_UP"));
        if (holds_word(names, "MASTER") && !link.detailed()) {
            inferred.set("kind", "bond");
        }
        if (holds_word(names, "SLAVE") && holds_word(link.heading, "master")) {
            inferred.set("master_kind", "bond");
        }
    }
    record_number(out, "mtu", word_after(link.heading, "mtu"));
    if (!link.details.empty() && is_one_of(link.details[0][0], "link/ether link/infiniband")) {
        record_word(out, "mac", lower(word_after(link.details[0], link.details[0][0])));
    }
    const std::string_view kind = kind_of(link);
    if (!kind.empty()) {
        out.set("kind", is_one_of(kind, "physical vlan bond ipoib macvlan ipvlan bridge team") ? kind : "other");
        record_layer(link, kind, out);
    }
    // The broadcast address holds the partition key.
    const Words broadcast = split(word_after(link.line("link/infiniband"), "brd"), ':');
    if (kind == "ipoib" && broadcast.size() == 20 && broadcast[4] == "ff") {
        inferred.set("ipoib.pkey", lower(fmt::format("0x{}{}", broadcast[8], broadcast[9])));
    }
    if (const auto address = parse_pci_address(link.find("parentdev")); address && link.lower.empty()) {
        inferred.set("bus_address", *address);
    }
    record_place_in_stack(link, kind, out);
}

// Whether the command lists every netdev.
bool lists_all(const Block& block)
{
    return block.whole && block.ran("ip") &&
           std::all_of(block.command.begin() + 1, block.command.end(), [](auto& word) {
               return (word.starts_with('-') && !is_one_of(word, "-4 -6")) ||
                      is_one_of(word, "l li link a ad addr address s sh show ls list");
           });
}

void record_members(const std::vector<Link>& links, Merge& merge)
{
    std::map<std::string_view, Strings> members;
    for (const Link& link : links) {
        members[word_after(link.heading, "master")].push_back(link.name);
    }
    for (const Link& link : links) {
        if (kind_of(link) == "bond" || (!link.detailed() && contains(link.heading[2], "MASTER"))) {
            merge.netdev(link.name).set("bond.members", sorted_set(members[link.name]));
        }
    }
}

// ip -o address: "2: ens1    inet 10.0.1.5/24 brd 10.0.1.255 scope global ens1\ valid_lft forever"
void read_one_line_addresses(Block& block, Merge& merge)
{
    std::map<std::string, std::set<Address>> found;
    std::set<std::string> doubtful;
    std::string last;
    bool after_gap = false;
    for (Line& line : block.lines) {
        if (line.gap) {
            doubtful.insert(last);
            after_gap = true;
        }
        const Words words = !line.taken && contains(line.text, " inet") ? split_words(line.text) : Words();
        if (words.size() > 3 && is_index(words[0]) && is_netdev_name(words[1]) && is_one_of(words[2], "inet inet6")) {
            merge.take(line);
            last = words[1];
            if (!add_address(std::span(words).subspan(2), found[last]) || std::exchange(after_gap, false)) {
                doubtful.insert(last);
            }
        }
    }
    if (!found.empty() && narrows_addresses(block)) {
        merge.warn("the command shows only some addresses, so they are left unknown; use `ip address`");
        return;
    }
    for (const auto& [name, addresses] : found) {
        if (!doubtful.contains(name)) {
            record_addresses(addresses, describe_netdev(merge, name, found.size() == 1));
        }
    }
}

// Reads the netdev whose heading is at line `at`, and returns where its lines end.
std::size_t read_details(Block& block, std::size_t at, Link& link, Merge& merge)
{
    // With -o, a backslash stands for each line break.
    Words parts = split(block.lines[at].text, '\\');
    const bool one_line = parts.size() > 1;
    parts.erase(parts.begin());
    int link_lines = 0;
    const std::size_t end = end_of_output(block, at + 1, [&](std::string_view line) {
        // Another link/ line is that of a netdev whose heading was lost.
        return is_detail(split_words(line)) && (!line.starts_with("link/") || ++link_lines == 1) && !one_line;
    });
    merge.take(block.lines[at]);
    const Words lines = take_lines(block, at + 1, end, merge);
    for (const std::string_view text : one_line ? parts : lines) {
        if (!trim(text).empty()) {
            link.details.push_back(split_words(text));
        }
    }
    return end;
}

} // namespace

void read_ip_link(Block& block, Merge& merge)
{
    read_one_line_addresses(block, merge);
    std::vector<Link> links;
    for (std::size_t at = 0; at < block.lines.size(); ++at) {
        const std::string_view text = block.lines[at].text;
        auto link =
            !block.lines[at].taken && contains(text, " mtu ") ? parse_heading(split(text, '\\')[0]) : std::nullopt;
        if (!link) {
            continue;
        }
        const std::size_t end = read_details(block, at, *link, merge);
        const auto next = std::find_if(block.lines.begin() + static_cast<std::ptrdiff_t>(end), block.lines.end(),
                                       [](const Line& line) { return !line.text.empty() || line.gap; });
        const bool last = next == block.lines.end();
        const bool cut = block.filtered || (!last && (next->gap || next->text.starts_with("link/")));
        link->ended = !cut && (contains(text, "\\") || (last ? block.whole : parse_heading(next->text).has_value()));
        if (block.filtered && !contains(text, "\\")) { // grep may have kept lines of netdevs whose headings it dropped
            link->details.clear();
        }
        const bool alone = block.ran("ip") && std::count(block.command.begin(), block.command.end(), link->name) > 0;
        const Recorder out = describe_netdev(merge, link->name, alone);
        record_link(*link, out, merge.fallback().at("netdev").at(link->name));
        record_link_addresses(*link, !cut && !narrows_addresses(block) && !block.has_word("l li link"), out);
        links.push_back(*std::move(link));
    }
    if (!links.empty()) {
        if (lists_all(block)) {
            record_members(links, merge);
        }
        merge.later(join_ports_by_address, Stage::joining);
    }
}

} // namespace ra
