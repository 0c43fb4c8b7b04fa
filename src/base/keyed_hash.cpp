#include "base/keyed_hash.hpp"

#include <array>
#include <bit>

namespace ra {
namespace {

using State = std::array<std::uint64_t, 4>;

void stir(State& v, int rounds)
{
    for (; rounds > 0; --rounds) {
        v[0] += v[1];
        v[2] += v[3];
        v[1] = std::rotl(v[1], 13) ^ v[0];
        v[3] = std::rotl(v[3], 16) ^ v[2];
        v[0] = std::rotl(v[0], 32) + v[3];
        v[2] += v[1];
        v[1] = std::rotl(v[1], 17) ^ v[2];
        v[3] = std::rotl(v[3], 21) ^ v[0];
        v[2] = std::rotl(v[2], 32);
    }
}

void absorb(State& v, std::uint64_t word)
{
    v[3] ^= word;
    stir(v, 2);
    v[0] ^= word;
}

} // namespace

std::uint64_t KeyedHash::operator()(std::string_view message) const
{
    State v{key0 ^ 0x736f6d6570736575, key1 ^ 0x646f72616e646f6d, key0 ^ 0x6c7967656e657261, key1 ^ 0x7465646279746573};
    std::uint64_t word = 0;
    for (std::size_t at = 0; at < message.size(); ++at) {
        word |= std::uint64_t{static_cast<unsigned char>(message[at])} << (8 * (at % 8));
        if (at % 8 == 7) {
            absorb(v, word);
            word = 0;
        }
    }
    absorb(v, word | std::uint64_t{message.size()} << 56);
    v[2] ^= 0xff;
    stir(v, 4);
    return v[0] ^ v[1] ^ v[2] ^ v[3];
}

} // namespace ra
