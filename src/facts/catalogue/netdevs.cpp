#include "facts/catalogue/topics.hpp"

namespace ra::topics {

Rows netdevs()
{
    // clang-format off
    static constexpr Row rows[] = {
        // Only netdevs that carry an RDMA port, with their VLANs, bonds and members.
        {"netdev.*.kind", word, setting, high, "A VLAN, bond or other layer changes the address, MTU and priority that RDMA traffic gets.", 0, "", "physical vlan bond ipoib macvlan ipvlan bridge team other"},
        {"netdev.*.up", boolean, state, high, "An interface that is administratively down takes its RDMA port and addresses with it.", 0, "netdev.*.up"},
        {"netdev.*.carrier", boolean, state, high, "Without carrier nothing passes: look at the cable and the switch port.", 0, "netdev.*.up device.*.port.*.state netdev.*.carrier"},
        {"netdev.*.mtu", integer, setting, high, "Sets the RoCE MTU. When peers differ, connections open and then large transfers run out of retries.", 0, "netdev.*.ipoib.mode netdev.*.mtu"},
        {"netdev.*.mac", text, identity, low, "The hardware address."},
        {"netdev.*.parent", text, layout, low, "The netdev under a VLAN, macvlan or IPoIB child.", quiet},
        {"netdev.*.master", text, layout, low, "The bond, bridge or VRF that the netdev belongs to.", quiet},
        {"netdev.*.master_kind", word, setting, high, "Joining a bond, bridge or VRF changes where addresses and routes apply; absent otherwise.", 0, "netdev.*.kind", "bond bridge vrf team openvswitch other"},
        {"netdev.*.vlan.id", integer, setting, high, "Peers on different VLANs cannot reach each other."},
        {"netdev.*.vlan.protocol", word, setting, high, "The switch must expect the same tag type.", 0, "", "802.1q 802.1ad"},
        {"netdev.*.vlan.egress_map", set, setting, high, "Socket priority to VLAN priority, as FROM:TO; what is unmapped leaves at priority 0, perhaps outside PFC."},
        {"netdev.*.vlan.ingress_map", set, setting, low, "VLAN priority to socket priority, as FROM:TO."},
        {"netdev.*.bond.mode", word, setting, high, "RoCE is offloaded only in active-backup, balance-xor and 802.3ad, and the switch must agree.", 0, "", "balance-rr active-backup balance-xor broadcast 802.3ad balance-tlb balance-alb"},
        {"netdev.*.bond.members", set, layout, low, "The bond's members.", quiet},
        {"netdev.*.bond.active_member", text, layout, low, "The member in use in active-backup mode.", quiet},
        {"netdev.*.bond.hash_policy", text, setting, medium, "Decides which member a flow leaves by.", 0, "netdev.*.bond.mode"},
        {"netdev.*.bond.lacp_rate", word, setting, low, "How fast a dead member is noticed.", 0, "netdev.*.bond.mode", "slow fast"},
        {"netdev.*.bond.miimon", integer, setting, medium, "The link check's interval in milliseconds; at 0, a dead member goes on taking traffic.", 0, "netdev.*.bond.mode"},
        {"netdev.*.ipoib.mode", word, setting, high, "The mode sets the largest MTU; mixed modes lose large packets.", 0, "", "datagram connected"},
        {"netdev.*.ipoib.pkey", text, setting, high, "The partition that the interface is in, as 0xffff.", 0, "device.*.port.*.pkeys"},
        {"netdev.*.ipoib.umcast", boolean, setting, low, "Lets user space join the interface's multicast groups."},
        {"netdev.*.ipoib.configured_mode", word, setting, medium, "The mode that the network configuration asks for, which the driver may refuse.", root_only, "netdev.*.ipoib.mode", "datagram connected"},
        {"netdev.*.ipoib.configured_mtu", integer, setting, medium, "The MTU that the network configuration asks for, which the broadcast group may lower.", root_only, "netdev.*.mtu netdev.*.ipoib.mode netdev.*.ipoib.configured_mode"},
        {"netdev.*.ipoib.configured_at", text, layout, low, "The file that configures the interface.", root_only | quiet},
        {"netdev.*.addresses", set, identity, low, "IP addresses with prefix length, as 10.0.1.5/24; tentative ones are left out."},
        {"netdev.*.subnets", set, setting, high, "Peers in different subnets need a router; with no address there is no routable GID.", derived, "netdev.*.up netdev.*.kind"},
        {"netdev.*.routes", set, identity, low, "Unicast routes through the netdev, as DESTINATION [via GATEWAY] [src ADDRESS] [metric N] [mtu N] table NAME; DESTINATION is a network with its length."},
        {"netdev.*.rules", set, identity, low, "Policy rules that name the netdev or its addresses, or lead to its tables, as [not] [from NETWORK] [to NETWORK] [iif|oif NAME] [fwmark N] table NAME, or ending in blackhole, unreachable or prohibit."},
        {"netdev.*.routing", set, setting, high, "The routes without this host's own addresses; they choose the port and next hop of each connection.", derived, "netdev.*.subnets netdev.*.up netdev.*.carrier netdev.*.master_kind"},
        {"netdev.*.policy", set, setting, high, "The policy rules without this host's own addresses; they keep replies on the port that was asked.", derived, "netdev.*.subnets netdev.*.routing netdev.*.up"},
        {"netdev.*.static_neighbours", set, setting, high, "Permanent neighbour entries, as ADDRESS MAC; a stale one sends RDMA traffic to the wrong port.", 0, "netdev.*.up"},
        {"netdev.*.subnet_rivals", set, layout, low, "The other RDMA netdevs that are up in one of its IPv4 subnets, outside VRFs; absent if there are none.", derived | quiet},
        {"netdev.*.source_routed", boolean, layout, low, "Where it has such rivals: a rule leads from its address to a table with a route through it.", derived | quiet},

        // Effective values: the kernel combines conf/all with the interface's own.
        {"netdev.*.ipv4.arp_{ignore,announce,filter}", integer, setting, medium, "With several ports in a subnet, decides whether a peer learns the wrong port's MAC."},
        {"netdev.*.ipv4.rp_filter", integer, setting, medium, "Strict filtering (1) drops ARP and TCP that arrive on another port than the route back."},
        {"netdev.*.ipv4.accept_local", integer, setting, low, "Lets two ports of one host talk through the switch."},
        {"netdev.*.ipv6_disabled", boolean, setting, medium, "Without IPv6 the link-local GIDs go, and the others can move to other indexes.", 0, "netdev.*.mtu"},

        {"netdev.*.qos.pfc", set, setting, high, "The priorities that are lossless; RoCE on any other is dropped under load."},
        {"netdev.*.qos.dscp_map", set, setting, high, "DSCP to priority, as DSCP:PRIORITY; it decides whether RoCE lands on a lossless priority.", 0, "netdev.*.qos.trust"},
        {"netdev.*.qos.trust", word, setting, high, "Whether the priority comes from the DSCP or from the VLAN tag.", 0, "", "pcp dscp"},
        {"netdev.*.qos.lossless_dscp", set, layout, low, "The DSCP values that land on a priority with PFC; absent unless DSCP is trusted.", derived | quiet},
        {"netdev.*.mqprio", boolean, setting, medium, "The root qdisc maps priorities to traffic classes; rdma_cm then takes its service level from that map, not from the VLAN's. Absent otherwise."},
        {"netdev.*.qos.app", set, setting, medium, "Other application priorities, as SELECTOR:PROTOCOL:PRIORITY (ethertype, tcp, udp, port)."},
        {"netdev.*.qos.prio_tc", list, setting, medium, "The traffic class of each priority."},
        {"netdev.*.qos.tc_tsa", list, setting, medium, "How each traffic class is scheduled: strict, cbs, ets or vendor."},
        {"netdev.*.qos.tc_bandwidth", list, setting, medium, "The percentage that each ETS class is guaranteed.", 0, "netdev.*.qos.tc_tsa"},
        {"netdev.*.qos.tc_max_rate", list, setting, medium, "The cap on each traffic class, in kb/s; 0 is none."},
        {"netdev.*.qos.willing", boolean, setting, medium, "A willing port takes its ETS settings from the switch."},
        {"netdev.*.qos.dcbx", set, setting, medium, "Who runs DCBX (host, firmware, cee, ieee, static); without host, the switch can override these settings."},
        {"netdev.*.qos.pfc_delay", integer, setting, low, "The allowance for the cable's length, which sizes the lossless headroom."},
        {"netdev.*.qos.prio_buffer", list, setting, medium, "The receive buffer of each priority.", 0, "netdev.*.qos.pfc"},
        {"netdev.*.qos.buffer_bytes", list, setting, low, "The size of each receive buffer.", 0, "netdev.*.qos.pfc netdev.*.qos.pfc_delay netdev.*.qos.prio_buffer netdev.*.mtu netdev.*.speed_mbps netdev.*.carrier"},
        {"netdev.*.ecn.{np,rp}", set, setting, high, "The priorities on which the adapter sends (np) and obeys (rp) congestion notices.", 0, "stack.ofed_loaded"},
        {"netdev.*.pause.rx", boolean, setting, high, "Global pause stops the whole link, and on many adapters excludes PFC.", 0, "netdev.*.qos.pfc"},
        {"netdev.*.pause.tx", boolean, setting, high, "Global pause stops the whole link, and on many adapters excludes PFC.", 0, "netdev.*.qos.pfc netdev.*.pause.rx"},
        {"netdev.*.pause.autoneg", boolean, setting, low, "Whether pause is negotiated with the switch.", 0, "netdev.*.pause.rx netdev.*.pause.tx"},

        {"netdev.*.speed_mbps", integer, state, high, "A link that came up slower than its twin points at the cable, module or switch port.", 0, "netdev.*.up netdev.*.carrier device.*.port.*.state netdev.*.speed_mbps"},
        {"netdev.*.duplex", word, state, medium, "Half duplex means that negotiation failed.", 0, "netdev.*.up netdev.*.carrier netdev.*.speed_mbps device.*.port.*.state", "full half"},
        {"netdev.*.autoneg", boolean, setting, low, "A forced speed must match the switch's."},
        {"netdev.*.fec.configured", set, setting, medium, "Both ends need the same error correction: auto, off, rs, baser or llrs."},
        {"netdev.*.fec.active", set, state, medium, "Without error correction a fast link drops packets.", 0, "netdev.*.fec.configured netdev.*.up netdev.*.carrier netdev.*.speed_mbps"},
        {"netdev.*.driver", text, setting, medium, "The network driver.", 0, "device.*.driver device.*.pci.*_id netdev.*.kind"},
        {"netdev.*.driver_version", version, setting, low, "The network driver's release; in-box drivers give the kernel's.", 0, "host.kernel stack.ofed_loaded netdev.*.driver module.*.version"},
        {"netdev.*.firmware", version, setting, medium, "The firmware as ethtool reports it.", 0, "device.*.firmware device.*.board_id netdev.*.driver"},
        {"netdev.*.bus_address", text, layout, low, "The PCI function of a physical netdev.", quiet},
        {"netdev.*.ring.{rx,tx}", integer, setting, low, "Ring sizes affect IP traffic and software RDMA, not hardware RDMA queues.", 0, "netdev.*.driver"},
        {"netdev.*.private_flag.*", boolean, setting, low, "A driver switch (ethtool --show-priv-flags).", 0, "netdev.*.driver netdev.*.driver_version host.kernel stack.ofed_loaded"},
    };
    // clang-format on
    return rows;
}

} // namespace ra::topics
