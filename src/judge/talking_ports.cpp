#include "judge/talking_ports.hpp"

#include "base/address.hpp"
#include "derive/derivation.hpp"

#include <algorithm>

namespace ra {
namespace {

struct Reach {
    View port;
    Strings subnets;
    Strings partitions; // with the fabric's prefix
    bool paired = false;
};

Reach reach_of(const View& port)
{
    Reach reach{port};
    for (const std::string& netdev : port.get("netdevs").texts()) {
        for (const std::string& subnet : port.snapshot().at("netdev").at(netdev).get("subnets").texts()) {
            if (const auto address = parse_address(subnet); address && !is_link_local(*address)) {
                reach.subnets.push_back(subnet);
            }
        }
    }
    for (const std::string& key : port.get("pkeys").texts()) {
        constexpr std::uint64_t without_membership = 0x7fff;
        if (const auto partition = parse_hex(key).value_or(0) & without_membership; partition != 0) {
            reach.partitions.push_back(std::to_string(partition).append(" ").append(port.get("subnet_prefix").text()));
        }
    }
    return reach;
}

std::vector<Reach> reaches_of(const Snapshot& snapshot)
{
    std::vector<Reach> reaches;
    for (const View& port : all_ports(snapshot)) {
        reaches.push_back(reach_of(port));
    }
    return reaches;
}

bool share(const Reach& a, const Reach& b)
{
    const auto meet = [](const Strings& x, const Strings& y) {
        return std::find_first_of(x.begin(), x.end(), y.begin(), y.end()) != x.end();
    };
    return a.subnets.empty() || b.subnets.empty() ? meet(a.partitions, b.partitions) : meet(a.subnets, b.subnets);
}

} // namespace

ViewPairs talking_ports(const Snapshot& a, const Snapshot& b, const ViewPairs& partners)
{
    std::vector<Reach> left = reaches_of(a);
    std::vector<Reach> right = reaches_of(b);
    const auto are_partners = [&](const Reach& x, const Reach& y) {
        return std::any_of(partners.begin(), partners.end(), [&](const auto& pair) {
            return pair.first.node() == x.port.node() && pair.second.node() == y.port.node();
        });
    };
    ViewPairs pairs;
    const auto pair_where = [&](const auto& wanted) {
        std::vector<Reach*> taken;
        for (Reach& x : left) {
            for (Reach& y : right) {
                if (wanted(x, y)) {
                    pairs.emplace_back(x.port, y.port);
                    taken.insert(taken.end(), {&x, &y});
                }
            }
        }
        for (Reach* reach : taken) {
            reach->paired = true;
        }
    };
    pair_where([&](const Reach& x, const Reach& y) { return are_partners(x, y) && share(x, y); });
    pair_where([&](const Reach& x, const Reach& y) { return !(x.paired && y.paired) && share(x, y); });
    pair_where([&](const Reach& x, const Reach& y) { return !x.paired && !y.paired && are_partners(x, y); });
    return pairs;
}

ViewPairs ports_in_order(const Snapshot& a, const Snapshot& b)
{
    const std::vector<View> left = all_ports(a);
    const std::vector<View> right = all_ports(b);
    ViewPairs pairs;
    for (std::size_t i = 0; i < left.size() && i < right.size(); ++i) {
        pairs.emplace_back(left[i], right[i]);
    }
    return pairs;
}

} // namespace ra
