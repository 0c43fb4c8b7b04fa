#include "facts/catalogue/topics.hpp"

namespace ra::topics {

Rows lustre()
{
    // clang-format off
    static constexpr Row rows[] = {
        // An LNet network as `lnetctl net show -v` names it: o2ib, o2ib1, tcp.
        {"lnet.*.peer_credits", integer, setting, high, "Sizes the network's send queues, which the adapter may refuse to create; it overrides the module's parameter.", 0, "module.ko2iblnd.param.peer_credits"},
        {"lnet.*.credits", integer, setting, medium, "Sends in flight to all peers together; it also caps peer_credits.", 0, "module.ko2iblnd.param.credits"},
        {"lnet.*.peer_credits_hiw", integer, setting, low, "How many credits a peer collects before it returns them.", 0, "lnet.*.peer_credits module.ko2iblnd.param.peer_credits_hiw"},
        {"lnet.*.concurrent_sends", integer, setting, low, "Sends in flight to one peer.", 0, "lnet.*.peer_credits module.ko2iblnd.param.concurrent_sends"},
        {"lnet.*.map_on_demand", integer, setting, medium, "Up to Lustre 2.10, the fragments of one transfer, on which peers must agree.", 0, "module.ko2iblnd.param.map_on_demand stack.lustre"},
        {"lnet.*.{peer_timeout,peer_buffer_credits,conns_per_peer,ntx,fmr_pool_size,fmr_flush_trigger,fmr_cache}", integer, setting, low, "A tunable of the network.", 0, "stack.lustre"},
        {"lnet.*.up", boolean, state, high, "Every interface of the network is up."},
        {"lnet.*.interfaces", set, layout, low, "The netdevs that the network runs over."},
        {"lnet.*.nids", set, identity, low, "The host's addresses on the network."},

        {"stack.lustre_probe_hook", boolean, layout, low, "ko2iblnd is loaded through ko2iblnd-probe, which picks the Omni-Path tunables if it sees such an adapter; absent otherwise.", quiet},
        {"stack.o2ib_networks", set, layout, low, "LNet's RDMA networks, by lnetctl or else lnet's networks parameter.", derived | quiet},
        {"device.*.o2ib.queue_depth", integer, layout, low, "The largest peer_credits in force on an LNet network that may run over the device.", derived | quiet},
        {"device.*.o2ib.network", text, layout, low, "That network, where the depth is its own; absent where it is ko2iblnd's parameter.", derived | quiet},
        {"device.*.o2ib.placed", boolean, layout, low, "The network's interfaces are known to be on this device; false where it only may run there.", derived | quiet},
    };
    // clang-format on
    return rows;
}

} // namespace ra::topics
