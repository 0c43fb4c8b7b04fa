// Which nodes are compared with each other, and which of their devices.

#include "compare/fleet/survey.hpp"

#include "compare/pairing.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace ra::fleet {
namespace {

using Boards = std::multiset<std::string>;

// VFs come and go, so they count only where there is nothing else, as in a guest.
Boards boards_of(const Layout& layout)
{
    Boards physical;
    Boards all;
    for (const Layout::Device& device : layout.devices) {
        const std::string& name = device.board.empty() ? device.chip : device.board;
        const std::string board =
            name.empty() || device.driver.empty() ? name + device.driver : fmt::format("{} ({})", name, device.driver);
        if (!device.excluded) {
            all.insert(board.empty() ? "unknown adapter" : board);
            if (!is_one_of(device.role, "vf sf")) {
                physical.insert(board.empty() ? "unknown adapter" : board);
            }
        }
    }
    return physical.empty() ? all : physical;
}

struct Kind {
    std::string machine;
    Boards boards;
    NodeList nodes;
    std::size_t own_nodes = 0; // before others joined
};

std::size_t count_beyond(const Boards& these, const Boards& those)
{
    Strings extra;
    std::set_difference(these.begin(), these.end(), those.begin(), those.end(), std::back_inserter(extra));
    return extra.size();
}

// Whether a kind is better understood as damaged members of a more common one.
bool is_stray(const Kind& kind, const Kind& usual, const std::vector<Digest>& digests)
{
    const std::size_t lost = count_beyond(usual.boards, kind.boards);
    const std::size_t gained = count_beyond(kind.boards, usual.boards);
    const bool very_few = kind.own_nodes <= 2;
    const Digest& sample = digests[kind.nodes.front()];
    const auto [least, most] = std::minmax(sample.memory_bytes, digests[usual.nodes.front()].memory_bytes);
    const bool like_memory = least == 0 || most - least <= most / 3;
    if (kind.machine != usual.machine && !kind.machine.empty() && !usual.machine.empty()) {
        // A replaced mainboard, or GPUs that all fell off the bus.
        return very_few && usual.own_nodes >= 4 * kind.own_nodes && lost + gained == 0 && like_memory;
    }
    const bool unread =
        !sample.layout->devices_known || std::any_of(sample.layout->devices.begin(), sample.layout->devices.end(),
                                                     [](const Layout::Device& d) { return d.excluded; });
    const bool explained = sample.layout->idle_adapters >= lost + digests[usual.nodes.front()].layout->idle_adapters;
    if (gained == 0 && (lost == 0 || unread || explained || kind.boards.empty())) {
        return true;
    }
    if (!very_few && kind.own_nodes * 4 > usual.own_nodes) {
        return false;
    }
    const std::size_t size = usual.boards.size();
    const bool one_card = std::max(lost, gained) <= std::max<std::size_t>(size >= 4 ? 2 : 1, size / 4);
    const bool shares_a_board = lost < size;
    return (one_card && shares_a_board && (like_memory || size >= 4)) ||
           (very_few && like_memory && (gained == 0 || (lost == gained && usual.own_nodes >= 10 * kind.own_nodes)));
}

std::string describe(const Kind& kind)
{
    Strings parts;
    for (auto board = kind.boards.begin(); board != kind.boards.end(); board = kind.boards.upper_bound(*board)) {
        parts.push_back(fmt::format("{} x {}", kind.boards.count(*board), *board));
    }
    const std::string adapters = parts.empty() ? "no RDMA device" : join(parts, ", ");
    return kind.machine.empty() ? adapters : adapters + "; " + kind.machine;
}

// Enough of a snapshot for pair_devices, so that rails are found as a diff pairs devices.
Snapshot skeleton_of(const Layout& layout)
{
    Snapshot skeleton;
    skeleton.meta = Meta{};
    for (const Layout::Device& device : layout.devices) {
        skeleton.set({"device", device.name, "excluded"}, device.excluded);
        for (const auto& [key, text] : {std::pair{"board_id", &device.board},
                                        {"driver", &device.driver},
                                        {"role", &device.role},
                                        {"pci.device_id", &device.chip},
                                        {"pci.address", &device.address},
                                        {"port.1.subnet_prefix", &device.fabric}}) {
            Path name = to_path(key);
            name.insert(name.begin(), {"device", device.name});
            if (!text->empty()) {
                skeleton.set(name, *text);
            }
        }
    }
    return skeleton;
}

Id index_of(const Layout& layout, const View& device)
{
    const auto same = [&](const Layout::Device& other) { return other.name == device.name(); };
    return static_cast<Id>(std::find_if(layout.devices.begin(), layout.devices.end(), same) - layout.devices.begin());
}

// The most common layout among those with the most common number of devices.
const Layout* usual_layout(const NodeList& nodes, const std::vector<Digest>& digests)
{
    std::map<std::size_t, std::size_t> sizes;
    std::unordered_map<const Layout*, std::size_t> counts;
    for (const Id node : nodes) {
        ++sizes[digests[node].devices.size()];
        ++counts[digests[node].layout];
    }
    const auto weight = [&](Id node) {
        const Layout* layout = digests[node].layout;
        return std::tuple(sizes[layout->devices.size()], layout->devices.size(), counts[layout]);
    };
    return digests[*std::max_element(nodes.begin(), nodes.end(), [&](Id x, Id y) { return weight(x) < weight(y); })]
        .layout;
}

} // namespace

std::vector<Group> group_nodes(const std::vector<Digest>& digests)
{
    std::map<std::pair<std::string, Boards>, NodeList> sorted;
    std::unordered_map<const Layout*, NodeList*> places;
    for (Id node = 0; node < digests.size(); ++node) {
        const Layout* layout = digests[node].layout;
        NodeList*& place = places[layout];
        place = place != nullptr ? place : &sorted[{layout->machine, boards_of(*layout)}];
        place->push_back(node);
    }
    std::vector<Kind> kinds;
    kinds.reserve(sorted.size());
    for (const auto& [key, nodes] : sorted) {
        kinds.push_back({key.first, key.second, nodes, nodes.size()});
    }
    std::stable_sort(kinds.begin(), kinds.end(), [](const Kind& x, const Kind& y) {
        return std::pair(x.own_nodes, x.boards.size()) > std::pair(y.own_nodes, y.boards.size());
    });

    std::vector<Kind> kept;
    for (Kind& kind : kinds) {
        Kind* home = nullptr;
        const auto distance = [&](const Kind& other) {
            return std::pair(kind.machine != other.machine,
                             count_beyond(kind.boards, other.boards) * 2 + count_beyond(other.boards, kind.boards));
        };
        for (Kind& usual : kept) {
            if (is_stray(kind, usual, digests) && (home == nullptr || distance(usual) < distance(*home))) {
                home = &usual;
            }
        }
        if (home != nullptr) {
            home->nodes.insert(home->nodes.end(), kind.nodes.begin(), kind.nodes.end());
        } else {
            kept.push_back(std::move(kind));
        }
    }
    std::vector<Group> groups;
    for (Kind& kind : kept) {
        std::sort(kind.nodes.begin(), kind.nodes.end());
        groups.push_back({describe(kind), std::move(kind.nodes), {}});
    }
    std::stable_sort(groups.begin(), groups.end(), [](auto& x, auto& y) { return x.nodes.size() > y.nodes.size(); });
    return groups;
}

void find_rails(Group& group, const std::vector<Digest>& digests)
{
    const Layout& usual = *usual_layout(group.nodes, digests);
    const Snapshot reference = skeleton_of(usual);
    const auto add_rail = [&](const Layout::Device& device) {
        group.rails.push_back({&device, std::vector<Id>(group.nodes.size(), no_id)});
        return static_cast<Id>(group.rails.size() - 1);
    };
    std::for_each(usual.devices.begin(), usual.devices.end(), add_rail);

    std::map<std::pair<std::string, int>, Id> extra_rails; // the first, second, ... device of a board beyond the usual
    const auto place_devices = [&](const Layout& layout) {
        std::vector<std::pair<Id, Id>> places;
        std::map<std::string, int> extras;
        const Snapshot skeleton = skeleton_of(layout);
        for (const Pair& pair : pair_devices(reference, skeleton)) {
            if (pair.whole()) {
                places.emplace_back(index_of(usual, *pair.a), index_of(layout, *pair.b));
            } else if (pair.b) {
                const Id index = index_of(layout, *pair.b);
                const Layout::Device& device = layout.devices[index];
                const std::string board = device.board + device.driver + device.role;
                const auto [rail, fresh] = extra_rails.try_emplace({board, extras[board]++});
                rail->second = fresh ? add_rail(device) : rail->second;
                places.emplace_back(rail->second, index);
            }
        }
        return places;
    };
    std::unordered_map<const Layout*, std::vector<std::pair<Id, Id>>> known;
    for (std::size_t member = 0; member < group.nodes.size(); ++member) {
        const Layout* layout = digests[group.nodes[member]].layout;
        if (!known.contains(layout)) {
            known[layout] = place_devices(*layout);
        }
        for (const auto& [rail, device] : known[layout]) {
            group.rails[rail].devices[member] = device;
        }
    }
}

} // namespace ra::fleet
