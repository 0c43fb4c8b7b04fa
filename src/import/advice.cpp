#include "import/advice.hpp"

#include <algorithm>
#include <set>
#include <utility>

namespace ra {
namespace {

constexpr std::size_t most_commands = 5;

struct Source {
    std::string_view command;
    std::string_view facts; // patterns of what it gives, or lets be derived
};

// clang-format off
constexpr Source sources[] = {
    {"ibv_devinfo -v",
     "device.*.caps.* device.*.firmware device.*.board_id device.*.driver device.*.model device.*.node_type "
     "device.*.verbs.listed device.*.port.* device.*.port.*.state device.*.port.*.phys_state device.*.port.*.link_layer "
     "device.*.port.*.transport device.*.port.*.active_mtu device.*.port.*.max_mtu device.*.port.*.*lid "
     "device.*.port.*.lanes device.*.port.*.speed device.*.port.*.rate_gbps device.*.port.*.subnet_prefix "
     "device.*.port.*.gid.*.value device.*.port.*.gid_table_length"},
    {"rdma link", "device device.* device.*.port.*.netdev"},
    {"show_gids", "device.*.port.*.gid device.*.port.*.gid.** device.*.port.*.gid_kinds device.*.port.*.roce_v2_gid_index"},
    {"rdma resource", "device.*.resources.*"},
    {"rdma system", "stack.netns_mode stack.copy_on_fork"},
    {"ip -d addr",
     "netdev netdev.* netdev.*.kind netdev.*.up netdev.*.carrier netdev.*.mtu netdev.*.parent netdev.*.master* "
     "netdev.*.vlan.* netdev.*.bond.* netdev.*.ipoib.* netdev.*.addresses netdev.*.subnets device.*.port.*.roce_mtu "
     "device.*.port.*.address_netdev device.*.port.*.*netdevs device.*.port.*.shares_subnet "
     "device.*.port.*.roce_in_use"},
    {"sudo lspci -vvv",
     "device.*.pci.*width device.*.pci.*speed_gts device.*.pci.max_* device.*.pci.path_gbps device.*.pci.slowest_hop "
     "device.*.pci.relaxed_ordering device.*.pci.extended_tags device.*.pci.aspm device.*.pci.acs_redirect "
     "device.*.pci.numa_node device.*.pci.sriov_* device.*.pci.hop.**"},
    {"ethtool -i NETDEV", "netdev.*.driver* netdev.*.firmware netdev.*.bus_address device.*.pci.address"},
    {"ethtool NETDEV", "netdev.*.speed_mbps netdev.*.duplex netdev.*.autoneg"},
    {"ip route show table all; ip rule", "netdev.*.routes netdev.*.rules netdev.*.routing netdev.*.policy"},
    {"ethtool -a NETDEV", "netdev.*.pause.*"},
    {"mlnx_qos -i NETDEV", "netdev.*.qos.*"},
    {"sudo mlxconfig -d DEVICE -e query", " device.*.firmware_config.**"},
    {"devlink dev info", "device.*.devlink.firmware_*"},
    {"grep -r . /sys/module/{mlx*,ib_*,rdma*,ko2iblnd,nvme*}/parameters", "module.*.param.* module.*.loaded"},
    {"cat /etc/modprobe.d/*.conf", "module.*.configured.* module.*.blacklisted"},
    {"ulimit -a", "limits.process.**"},
    {"cat /proc/meminfo", "host.memory_bytes host.page_bytes"},
    {"uname -a", "host.kernel host.upstream_kernel host.architecture"},
    {"cat /proc/cmdline", "host.boot.*"},
    {"lsmod", "module.* module.*.loaded module.*.users"},
    {"ofed_info -s", "stack.ofed_installed"},
    {"lnetctl net show -v", "device.*.o2ib.*"},
    {"sysctl -a", "sysctl.* netdev.*.ipv4.* netdev.*.ipv6_disabled"},
};
// clang-format on

std::set<std::string> rules_helped(const Source& source, std::span<const BlockedRule> blocked)
{
    std::set<std::string> rules;
    for (const std::string_view text : split_words(source.facts)) {
        const Path pattern = to_path(text);
        for (const BlockedRule& one : blocked) {
            if (std::any_of(one.missing.begin(), one.missing.end(),
                            [&](const Path& fact) { return matches_pattern(pattern, fact); })) {
                rules.insert(one.rule);
            }
        }
    }
    return rules;
}

// A suspect must be settled and not merely helped, so each of its facts is asked for.
Strings commands_for_suspects(std::span<const BlockedRule> blocked, const Strings& suspects)
{
    const auto is_of_device = [](const Path& fact) { return fact.size() > 1 && fact[0] == "device"; };
    const bool shows_devices = std::any_of(blocked.begin(), blocked.end(), [&](const BlockedRule& one) {
        return std::any_of(one.missing.begin(), one.missing.end(),
                           [&](const Path& fact) { return is_of_device(fact) && fact[1] != "*"; });
    });
    std::vector<BlockedRule> open;
    for (const BlockedRule& one : blocked) {
        if (std::find(suspects.begin(), suspects.end(), one.rule) != suspects.end()) {
            // The error is on a device that the input shows, if it shows any.
            std::erase_if(open.emplace_back(one).missing,
                          [&](const Path& fact) { return shows_devices && is_of_device(fact) && fact[1] == "*"; });
        }
    }
    const auto worth = [&](const Source& source) {
        const std::set<std::string> rules = rules_helped(source, open);
        const auto likeliest = std::find_first_of(suspects.begin(), suspects.end(), rules.begin(), rules.end());
        return std::pair(rules.size(), suspects.end() - likeliest);
    };
    Strings advice;
    while (!open.empty() && advice.size() < most_commands) {
        const Source& best = *std::max_element(std::begin(sources), std::end(sources),
                                               [&](auto& a, auto& b) { return worth(a) < worth(b); });
        if (worth(best).first == 0) {
            break;
        }
        advice.emplace_back(best.command);
        for (const std::string_view text : split_words(best.facts)) {
            const Path pattern = to_path(text);
            for (BlockedRule& one : open) {
                std::erase_if(one.missing, [&](const Path& fact) { return matches_pattern(pattern, fact); });
            }
        }
    }
    return advice;
}

} // namespace

Strings commands_to_add(std::span<const BlockedRule> blocked, const Strings& suspects)
{
    Strings advice = commands_for_suspects(blocked, suspects);
    std::vector<std::set<std::string>> helped;
    for (const Source& source : sources) {
        helped.push_back(rules_helped(source, blocked));
    }
    while (advice.size() < most_commands) {
        const auto best =
            std::max_element(helped.begin(), helped.end(), [](auto& a, auto& b) { return a.size() < b.size(); });
        if (best->empty()) {
            break;
        }
        const std::set<std::string> rules = std::exchange(*best, {});
        if (const std::string_view command = sources[best - helped.begin()].command;
            std::find(advice.begin(), advice.end(), command) == advice.end()) {
            advice.emplace_back(command);
        }
        for (std::set<std::string>& others : helped) {
            std::erase_if(others, [&](const std::string& rule) { return rules.contains(rule); });
        }
    }
    return advice;
}

} // namespace ra
