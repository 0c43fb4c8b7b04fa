#include "derive/derivation.hpp"
#include "derive/topics.hpp"

namespace ra {
namespace {

// Any suffix, even a "+", stands for patches that may hold a fix.
std::optional<Value> upstream_release(Derivation& reading, const View& host)
{
    const std::string_view release = reading.read(host, "kernel").text();
    const bool plain = release.find_first_not_of("0123456789.") == std::string_view::npos;
    return plain && split(release, '.').size() == 3 ? std::optional<Value>(release) : std::nullopt;
}

} // namespace

void derive_kernel(Snapshot& snapshot)
{
    if (const View host = snapshot.at("host"); host.exists()) {
        derive(snapshot, host, "upstream_kernel", upstream_release);
    }
}

} // namespace ra
