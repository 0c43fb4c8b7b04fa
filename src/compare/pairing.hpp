#pragma once

#include "facts/snapshot.hpp"

#include <functional>
#include <optional>
#include <string>
#include <vector>

namespace ra {

// A device, adapter or netdev with its counterpart on the other node. At least one side is there.
struct Pair {
    std::optional<View> a;
    std::optional<View> b;
    std::string basis = {}; // "same board, same subnet"

    bool whole() const { return a && b; }
    const View& either() const { return a ? *a : *b; }
};

// Pairs two lists in rounds. Each round pairs what has the same key, in the order of the lists.
class Matcher {
public:
    // An empty key takes no part in the round.
    using Key = std::function<std::string(const View&)>;

    Matcher(std::vector<View> a, std::vector<View> b) : a_(std::move(a)), b_(std::move(b)) {}

    void match(const Key& key, std::string_view basis = {});
    // Only where both sides have equally many with a key: otherwise the order would be a guess at which is missing.
    void match_even(const Key& key, std::string_view basis = {});
    // The pairs, then what found no partner.
    std::vector<Pair> finish();

private:
    void round(const Key& key, std::string_view basis, bool even_only);

    std::vector<View> a_;
    std::vector<View> b_;
    std::vector<Pair> pairs_;
};

// The text of a fact, for a key; empty when it has no value.
std::string key_of(const View& place, std::string_view fact);

// The subnets and partitions of a device's ports.
std::string fabric_key(const View& device);

// By what they are: the same boards at the same PCI addresses by address, so that crossed cables show as differences;
// otherwise by hardware, then subnet or partition, then PCI order, with the name as the last resort.
std::vector<Pair> pair_devices(const Snapshot& a, const Snapshot& b);
std::vector<Pair> pair_adapters(const Snapshot& a, const Snapshot& b);

// What a netdev is in a port's stack: "bottom", "vlan", "bond", "child", ... Where the kind is not given, its facts
// tell.
std::string layer_of(const View& netdev);

// Through the ports of the paired devices; what belongs to no port, by name and then by subnet.
std::vector<Pair> pair_netdevs(const Snapshot& a, const Snapshot& b, const std::vector<Pair>& devices);

// The ports of the same number on paired devices.
std::vector<std::pair<View, View>> partner_ports(const std::vector<Pair>& devices);

} // namespace ra
