#pragma once

#include "compare/change.hpp"
#include "compare/fleet/digest.hpp"
#include "compare/fleet/fleet.hpp"

#include <set>

// The steps from digests to a Fleet.
namespace ra::fleet {

// The device that has the same place on every node of a group.
struct Rail {
    const Layout::Device* usual;
    std::vector<Id> devices; // for each node of the group, an index in its layout, or no_id
};

struct Group {
    std::string hardware;
    NodeList nodes;
    std::vector<Rail> rails;
};

// By hardware, the largest first. A few nodes that have lost or gained an adapter stay with their like.
std::vector<Group> group_nodes(const std::vector<Digest>& digests);
void find_rails(Group& group, const std::vector<Digest>& digests);

// How the nodes of a group divide over the values of one fact. Nodes that do not know it are in no share.
struct Spread {
    struct Share {
        std::optional<Value> value;
        NodeList nodes;
    };

    std::size_t group;
    Id rail; // no_id for a fact of the host
    const Column* column;
    std::vector<Share> shares; // at least two, the largest first

    std::size_t known() const;
};

struct Survey {
    const std::vector<Digest>& digests;
    const Dictionary& dictionary;
    std::vector<Group> groups;
    std::vector<Spread> spreads;
};

// Every fact on which a group's nodes do not all agree.
std::vector<Spread> find_spreads(const Survey& survey);

// The spread as a change from one value to another, under the group's usual names on side a and `node`'s on side b.
Change change_of(const Survey& survey, const Spread& spread, std::optional<Value> from, std::optional<Value> to,
                 Id node);

void find_outliers(Fleet& fleet, const Survey& survey, const std::vector<Path>& ignore);
void find_suspects(Fleet& fleet, const Survey& survey, const std::vector<Path>& ignore);

// Folds what check says about each node by node set.
class FindingFolder {
public:
    void add(Id node, const Verdict& verdict);
    void add(Id node, const Finding& finding, std::optional<std::size_t> waiver);
    void add_incomplete(Id node, const std::string& text);
    void add_not_evaluated(Id node, const std::string& rule);
    void finish(Fleet& fleet);

private:
    std::map<std::string, FleetFinding> findings_;
    std::map<std::string, std::size_t> wordings_; // how many messages each rule has had
    std::map<std::string, NodeList> incomplete_;
    std::map<std::string, NodeList> not_evaluated_;
    std::set<std::size_t> waivers_used_;
};

using Loader = std::function<std::shared_ptr<const Snapshot>(Id node)>;

// The pair rules, on one pair for each kind of disagreement within a subnet, and on nodes that share an identity.
void judge_pairs(const Survey& survey, const Policy& policy, const Loader& load, FindingFolder& findings);

} // namespace ra::fleet
