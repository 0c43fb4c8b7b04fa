#include "facts/catalogue/topics.hpp"

namespace ra::topics {

Rows declarations()
{
    // clang-format off
    static constexpr Row rows[] = {
        {"declare.verbs_users", boolean, setting, high, "Whether user-space programs use RDMA here: true makes a finite memlock an error, false silences it.", declared},
        {"declare.qp_need", integer, setting, high, "How many queue pairs the largest job needs on one adapter.", declared},
        {"declare.lossless", boolean, setting, high, "Whether the RoCE fabric is meant to be lossless: true makes RoCE traffic outside PFC an error.", declared},
        {"declare.roce", boolean, setting, high, "Whether Ethernet ports must do RoCE: true makes one that cannot an error, false silences the RoCE and bonding rules that ask for it.", declared},
        {"declare.roce_v1", boolean, setting, medium, "Whether the fabric uses RoCE v1 on purpose.", declared},
        {"declare.roce_link_local", boolean, setting, medium, "Whether RoCE runs on link-local GIDs within one segment, and needs no IP address.", declared},
        {"declare.local_traffic", boolean, setting, low, "Whether RoCE ports of one host must reach each other through the switch.", declared},
    };
    // clang-format on
    return rows;
}

} // namespace ra::topics
