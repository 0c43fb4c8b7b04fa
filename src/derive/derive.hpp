#pragma once

#include "facts/snapshot.hpp"

namespace ra {

// Adds the catalogue's derived facts. Each is unknown when a fact that it rests on is.
void derive_facts(Snapshot& snapshot);

} // namespace ra
