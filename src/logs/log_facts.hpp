#pragma once

#include "facts/recorder.hpp"
#include "logs/events.hpp"

namespace ra::logs {

// Counts as log.EVENT and, where the lines name a PCI address, as log_by_pci.ADDRESS.EVENT. `out` is a snapshot's top.
void record_events(const Log& log, const Recorder& out);

} // namespace ra::logs
