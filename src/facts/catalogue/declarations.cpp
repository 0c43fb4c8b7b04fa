#include "facts/catalogue/topics.hpp"

namespace ra::topics {

Rows declarations()
{
    // clang-format off
    static constexpr Row rows[] = {
        {"declare.verbs_users", boolean, setting, high, "Whether user-space programs use RDMA here: true makes a finite memlock an error, false silences it.", declared},
        {"declare.qp_need", integer, setting, high, "How many queue pairs the largest job needs on one adapter.", declared},
        {"declare.lossless", boolean, setting, high, "Whether the RoCE fabric is meant to be lossless: true makes RoCE traffic outside PFC an error.", declared},
    };
    // clang-format on
    return rows;
}

} // namespace ra::topics
