#pragma once

#include "facts/snapshot.hpp"

#include <optional>
#include <string_view>

namespace ra {

// The reading for one derived fact. It remembers whether anything that was read was unknown, and then stores
// "unknown" in place of the result, so that a derivation can be written as if everything were known.
class Derivation {
public:
    Fact read(const View& place, std::string_view key);
    // The children of a table that must be known in full.
    std::vector<View> all(const View& table);
    void depends_on(Reason reason);
    Reason reason() const { return reason_; }
    bool unknown() const { return reason_ != Reason::absent; }

    // `place` must exist; no value means absent. `key` is split at every dot.
    void store(Snapshot& snapshot, const View& place, std::string_view key, std::optional<Value> value) const;

private:
    Reason reason_ = Reason::absent;
};

// Computes and stores one derived fact.
void derive(Snapshot& snapshot, const View& place, std::string_view key,
            std::optional<Value> (*compute)(Derivation& reading, const View& place));

// Every port of every device.
std::vector<View> all_ports(const Snapshot& snapshot);
View device_of(const View& port);

} // namespace ra
