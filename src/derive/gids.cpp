#include "derive/gids.hpp"

namespace ra {

std::vector<Gid> read_gids(Derivation& reading, const View& port)
{
    std::vector<Gid> gids;
    for (const View& entry : reading.all(port.at("gid"))) {
        const auto address = parse_address(reading.read(entry, "value").text());
        const auto index = parse_integer(entry.name());
        if (address && index) {
            gids.push_back({entry, *index, unmapped(*address)});
        }
    }
    return gids;
}

} // namespace ra
