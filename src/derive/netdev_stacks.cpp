// The netdevs above and below each port, and which of them holds its address.

#include "derive/gids.hpp"
#include "derive/links.hpp"
#include "derive/topics.hpp"

#include <algorithm>
#include <map>

namespace ra {
namespace {

bool add(Strings& names, std::string_view name)
{
    const bool fresh = !name.empty() && std::find(names.begin(), names.end(), name) == names.end();
    if (fresh) {
        names.emplace_back(name);
    }
    return fresh;
}

class Stacks {
public:
    explicit Stacks(const Snapshot& snapshot) : netdevs_(snapshot.at("netdev"))
    {
        for (const View& netdev : netdevs_.children()) {
            for (const std::string& member : netdev.get("bond.members").texts()) {
                join_up(member, netdev.name());
            }
            join_up(parent_of(netdev), netdev.name());
            if (netdevs_.at(netdev.get("master").text()).exists() && netdev.get("master_kind").text() != "vrf") {
                join_up(netdev.name(), netdev.get("master").text());
            }
        }
    }

    // The netdev itself, and all that is stacked on it, nearest first.
    Strings above(const std::string& name) const { return reach({name}, uppers_); }
    Strings below(const Strings& names) const { return reach(names, lowers_); }
    bool is_bottom(const std::string& name) const { return !lowers_.contains(name); }

private:
    using Edges = std::map<std::string, Strings, std::less<>>;

    void join_up(std::string_view lower, std::string_view upper)
    {
        if (!lower.empty() && !upper.empty()) {
            add(uppers_[std::string(lower)], upper);
            add(lowers_[std::string(upper)], lower);
        }
    }

    static Strings reach(Strings names, const Edges& edges)
    {
        for (std::size_t i = 0; i < names.size(); ++i) {
            if (const auto next = edges.find(names[i]); next != edges.end()) {
                for (const std::string& name : next->second) {
                    add(names, name);
                }
            }
        }
        return names;
    }

    View netdevs_;
    Edges uppers_;
    Edges lowers_;
};

// 2 for an IPv4 address, 1 for only IPv6, 0 for none that is routable.
int address_rank(Derivation& reading, const View& netdev, const std::vector<Gid>& gids, bool gids_known)
{
    int rank = 0;
    for (const Gid& gid : gids) {
        if (gid.routable() && gid.entry.get("netdev").text() == netdev.name()) {
            rank = std::max(rank, gid.address.v6 ? 1 : 2);
        }
    }
    const Fact addresses = rank > 0 || gids_known ? netdev.get("addresses") : reading.read(netdev, "addresses");
    for (const std::string& text : addresses.texts()) {
        if (const auto address = parse_address(text); address && !is_link_local(*address)) {
            rank = std::max(rank, address->v6 ? 1 : 2);
        }
    }
    return rank;
}

// Of several netdevs with an address, the lowest, and among VLANs the lowest id: an order that names do not change.
std::string holder_of_address(Derivation& reading, const View& port, Strings candidates)
{
    const View netdevs = port.snapshot().at("netdev");
    std::stable_sort(candidates.begin(), candidates.end(), [&](const std::string& a, const std::string& b) {
        return netdevs.at(a).get("vlan.id").integer() < netdevs.at(b).get("vlan.id").integer();
    });
    Derivation table;
    const std::vector<Gid> gids = read_gids(table, port);
    const bool gids_tell = !table.unknown() && port.get("transport").text() == "roce";
    Derivation ranking;
    std::string best;
    int best_rank = 0;
    for (const std::string& name : candidates) {
        if (const int rank = address_rank(ranking, netdevs.at(name), gids, gids_tell); rank > best_rank) {
            best = name;
            best_rank = rank;
        }
    }
    if (best_rank > 0) {
        return best;
    }
    if (candidates.size() > 1) {
        reading.depends_on(ranking.reason());
    }
    const auto bond = std::find_if(candidates.begin(), candidates.end(),
                                   [&](const std::string& name) { return netdevs.at(name).at("bond").exists(); });
    return bond != candidates.end() ? *bond : candidates.front();
}

// Where the port's own netdev is not given, the GID table may name it.
std::string own_netdev(Derivation& reading, const View& port)
{
    if (port.get("netdev").value == nullptr) {
        for (const View& gid : port.at("gid").children()) {
            if (const std::string_view name = gid.get("netdev").text(); !name.empty()) {
                return std::string(name);
            }
        }
    }
    return std::string(reading.read(port, "netdev").text());
}

void derive_stack(Snapshot& snapshot, const Stacks& stacks, const View& port)
{
    Derivation reading;
    const std::string own = own_netdev(reading, port);
    if (own.empty()) {
        for (const auto* key : {"netdevs", "address_netdev", "physical_netdevs"}) {
            reading.store(snapshot, port, key, std::nullopt);
        }
        return;
    }
    Strings above = stacks.above(own);
    for (const View& gid : port.at("gid").children()) {
        add(above, gid.get("netdev").text());
    }
    reading.store(snapshot, port, "netdevs", stacks.below(above));

    Strings physical = stacks.below(above.size() > 1 ? above : Strings{own});
    std::erase_if(physical, [&](const std::string& name) { return !stacks.is_bottom(name); });
    std::sort(physical.begin(), physical.end(), natural_less);
    reading.store(snapshot, port, "physical_netdevs", physical);

    const std::string holder = holder_of_address(reading, port, above);
    reading.store(snapshot, port, "address_netdev", holder);
}

// Two netdevs of one port, or the members of one bond, are not rivals for a subnet; nor are netdevs in VRFs.
void derive_shared_subnets(Snapshot& snapshot, const std::vector<View>& ports)
{
    Derivation all;
    std::map<std::string, Strings> holders;
    const auto subnets_of = [](Derivation& reading, const View& port) {
        const Link net = follow_net(port);
        reading.depends_on(net.reason);
        Strings subnets;
        for (const View& netdev : net.netdevs) {
            if (netdev.get("master_kind").text() != "vrf") {
                subnets = reading.read(netdev, "subnets").texts();
            }
        }
        std::erase_if(subnets, [](const std::string& s) { return contains(s, ":") || !is_digit(s[0]); });
        return subnets;
    };
    for (const View& port : ports) {
        for (const std::string& subnet : subnets_of(all, port)) {
            add(holders[subnet], port.get("address_netdev").text());
        }
    }
    for (const View& port : ports) {
        Derivation reading;
        const Strings subnets = subnets_of(reading, port);
        const bool shared =
            std::any_of(subnets.begin(), subnets.end(), [&](const std::string& s) { return holders[s].size() > 1; });
        if (!shared && !subnets.empty()) {
            reading.depends_on(all.reason());
            for (const View& device : snapshot.at("device").children()) {
                reading.depends_on(device.get("excluded").is_true() ? Reason::excluded : Reason::absent);
            }
        }
        reading.store(snapshot, port, "shares_subnet", shared);
    }
}

} // namespace

void derive_netdev_stacks(Snapshot& snapshot)
{
    const Stacks stacks(snapshot);
    const std::vector<View> ports = all_ports(snapshot);
    for (const View& port : ports) {
        derive_stack(snapshot, stacks, port);
    }
    derive_shared_subnets(snapshot, ports);
}

} // namespace ra
