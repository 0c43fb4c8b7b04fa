#pragma once

#include "facts/recorder.hpp"
#include "logs/events.hpp"

namespace ra::logs {

// Counts as log.EVENT and, where the lines name a PCI address, as log_by_pci.ADDRESS.EVENT. `out` is a snapshot's top.
void record_events(const Log& log, const Recorder& out);

// The ids of the events that a snapshot has counts of, without the benign ones.
Strings recorded_errors(const Snapshot& node);

// The ids of the rules that could be behind these events, the likeliest first.
Strings causes_of(const Strings& events);

} // namespace ra::logs
