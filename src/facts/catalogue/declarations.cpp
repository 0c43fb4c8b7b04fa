#include "facts/catalogue/topics.hpp"

namespace ra::topics {

Rows declarations()
{
    // clang-format off
    static constexpr Row rows[] = {
        {"declare.verbs_users", boolean, setting, high, "Whether user-space programs use RDMA here: true makes a finite memlock an error, false silences it.", declared},
        {"declare.qp_need", integer, setting, high, "How many queue pairs the largest job needs on one adapter.", declared},
    };
    // clang-format on
    return rows;
}

} // namespace ra::topics
