// The path from an adapter to the root complex.

#include "derive/derivation.hpp"
#include "derive/topics.hpp"

#include <algorithm>
#include <cmath>

namespace ra {
namespace {

// After 8b/10b coding up to 5 GT/s, and 128b/130b up to 32.
std::optional<double> link_gbps(Derivation& reading, const View& function)
{
    const auto lanes = reading.read(function, "width").number();
    const auto speed = reading.read(function, "speed_gts").number();
    if (!lanes || !speed || *lanes <= 0 || *speed <= 0) {
        return std::nullopt;
    }
    return *lanes * *speed * (*speed < 8 ? 0.8 : (*speed < 64 ? 128.0 / 130 : 1));
}

void derive_path(Snapshot& snapshot, const View& pci)
{
    Derivation reading;
    std::optional<double> slowest = link_gbps(reading, pci);
    Fact place = pci.get("address");
    for (const View& hop : slowest ? reading.all(pci.at("hop")) : std::vector<View>{}) {
        if (const auto gbps = link_gbps(reading, hop); gbps && gbps < slowest) {
            slowest = gbps;
            place = hop.get("address");
        }
    }
    reading.store(snapshot, pci, "path_gbps", slowest ? std::optional<Value>(std::round(*slowest)) : std::nullopt);
    reading.store(snapshot, pci, "slowest_hop",
                  slowest && place.value != nullptr ? std::optional(*place.value) : std::nullopt);
}

std::optional<Value> redirects(Derivation& reading, const View& pci)
{
    Derivation partial;
    for (const View& hop : partial.all(pci.at("hop"))) {
        for (const std::string& control : partial.read(hop, "acs").texts()) {
            if (is_one_of(control, "request-redirect completion-redirect egress-control")) {
                return true;
            }
        }
    }
    reading.depends_on(partial.reason());
    return false;
}

} // namespace

void derive_pcie(Snapshot& snapshot)
{
    for (const View& device : snapshot.at("device").children()) {
        if (const View pci = device.at("pci"); pci.exists()) {
            derive_path(snapshot, pci);
            derive(snapshot, pci, "acs_redirect", redirects);
        }
    }
}

} // namespace ra
