#include "derive/derive.hpp"

namespace ra {

void derive_facts(Snapshot& /*snapshot*/) {}

} // namespace ra
