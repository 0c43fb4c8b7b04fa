#include "base/product.hpp"

namespace ra {

std::string_view product_name_and_version()
{
    return "rdma-audit " RDMA_AUDIT_VERSION;
}

} // namespace ra
