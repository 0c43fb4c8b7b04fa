// Netdevs of one host that compete for a subnet, and whether routing rules keep them apart.

#include "base/address.hpp"
#include "base/text.hpp"
#include "derive/derivation.hpp"
#include "derive/topics.hpp"

#include <algorithm>

namespace ra {
namespace {

// A netdev that is down, or in a VRF, competes with no other.
std::vector<Address> competing_addresses(Derivation& reading, const View& netdev)
{
    const Fact up = netdev.get("up");
    if ((up.value != nullptr && !up.is_true()) || netdev.get("master_kind").text() == "vrf") {
        return {};
    }
    std::vector<Address> addresses;
    for (const std::string& text : reading.read(netdev, "addresses").texts()) {
        if (const auto address = parse_address(text);
            address && !address->v6 && !is_link_local(*address) && address->prefix < address->bits() - 1) {
            addresses.push_back(*address);
        }
    }
    return addresses;
}

bool share_a_subnet(const std::vector<Address>& ours, const std::vector<Address>& theirs)
{
    return std::find_first_of(ours.begin(), ours.end(), theirs.begin(), theirs.end(),
                              [](const Address& a, const Address& b) { return network_of(a) == network_of(b); }) !=
           ours.end();
}

// "from NETWORK ... table NAME" covers the address, and that table has a route through the netdev.
bool leads_home(std::string_view rule, const Address& address, const Strings& routes)
{
    const auto words = split_words(rule);
    if (words.size() < 4 || words[0] != "from" || words[words.size() - 2] != "table" || words.back() == "main") {
        return false;
    }
    const auto from = parse_address(words[1]);
    const std::string table = " table " + std::string(words.back());
    return from && in_network(address, network_of(*from)) &&
           std::any_of(routes.begin(), routes.end(), [&](const std::string& route) { return route.ends_with(table); });
}

std::optional<Value> source_routed_of(Derivation& reading, const View& netdev)
{
    const Strings rules = reading.read(netdev, "rules").texts();
    const Strings routes = reading.read(netdev, "routes").texts();
    for (const Address& address : competing_addresses(reading, netdev)) {
        if (std::any_of(rules.begin(), rules.end(),
                        [&](const std::string& rule) { return leads_home(rule, address, routes); })) {
            return true;
        }
    }
    return false;
}

struct Home {
    View netdev;
    std::vector<Address> addresses;
    Derivation reading;
};

} // namespace

void derive_multi_homing(Snapshot& snapshot)
{
    Derivation all;
    std::vector<Home> homes;
    for (const View& netdev : all.all(snapshot.at("netdev"))) {
        Home& home = homes.emplace_back(Home{netdev});
        home.addresses = competing_addresses(home.reading, netdev);
        all.depends_on(home.reading.reason());
    }
    for (Home& home : homes) {
        Strings rivals;
        for (const Home& other : homes) {
            if (&other != &home && share_a_subnet(home.addresses, other.addresses)) {
                rivals.push_back(other.netdev.name());
            }
        }
        if (rivals.empty() && !home.addresses.empty()) {
            home.reading.depends_on(all.reason());
        }
        home.reading.store(snapshot, home.netdev, "subnet_rivals",
                           rivals.empty() ? std::nullopt : std::optional<Value>(rivals));
        if (rivals.empty()) {
            home.reading.store(snapshot, home.netdev, "source_routed", std::nullopt);
        } else {
            derive(snapshot, home.netdev, "source_routed", source_routed_of);
        }
    }
}

} // namespace ra
