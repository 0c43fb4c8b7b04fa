#pragma once

#include <string_view>

namespace ra {

// "rdma-audit 0.1.0"
std::string_view product_name_and_version();

} // namespace ra
