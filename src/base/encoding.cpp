#include "base/encoding.hpp"

#include "base/text.hpp"

#include <algorithm>
#include <array>

namespace ra {
namespace {

constexpr char32_t carrier_base = 0xf700;

bool is_carrier(char32_t code)
{
    return code >= carrier_base + 0x80 && code <= carrier_base + 0xff;
}

std::string from_utf16(std::string_view bytes, bool big_endian)
{
    const auto unit = [&](std::size_t at) -> char32_t {
        const auto first = static_cast<unsigned char>(bytes[at]);
        const auto second = static_cast<unsigned char>(bytes[at + 1]);
        return big_endian ? first << 8 | second : second << 8 | first;
    };
    std::string text;
    for (std::size_t at = 0; at + 1 < bytes.size(); at += 2) {
        char32_t code = unit(at);
        if ((code & 0xfc00) == 0xd800 && at + 3 < bytes.size() && (unit(at + 2) & 0xfc00) == 0xdc00) {
            at += 2;
            code = 0x10000 + ((code & 0x3ff) << 10 | (unit(at) & 0x3ff));
        } else if ((code & 0xf800) == 0xd800) {
            code = 0xfffd;
        }
        append_utf8(text, code);
    }
    return text;
}

// UTF-16 without a byte order mark: text that starts in ASCII has a zero in every other byte.
bool has_zeros_at(std::string_view bytes, std::size_t parity)
{
    const std::size_t probe = std::min<std::size_t>(bytes.size(), 16);
    for (std::size_t at = 0; at < probe; ++at) {
        if ((bytes[at] == 0) != (at % 2 == parity)) {
            return false;
        }
    }
    return probe >= 4;
}

} // namespace

std::size_t utf8_length(std::string_view text)
{
    if (text.empty()) {
        return 0;
    }
    const auto lead = static_cast<unsigned char>(text[0]);
    if (lead < 0x80) {
        return 1;
    }
    const std::size_t length = lead >= 0xf0 ? 4 : (lead >= 0xe0 ? 3 : 2);
    if (lead < 0xc2 || lead > 0xf4 || text.size() < length ||
        !std::all_of(text.begin() + 1, text.begin() + length, [](char c) { return (c & 0xc0) == 0x80; })) {
        return 0;
    }
    constexpr std::array<char32_t, 5> smallest{0, 0, 0x80, 0x800, 0x10000};
    const char32_t code = utf8_decode(text.substr(0, length));
    return code < smallest[length] || code > 0x10ffff || (code >= 0xd800 && code <= 0xdfff) ? 0 : length;
}

char32_t utf8_decode(std::string_view sequence)
{
    char32_t code = static_cast<unsigned char>(sequence[0]) & (sequence.size() == 1 ? 0x7f : 0x7f >> sequence.size());
    for (const char c : sequence.substr(1)) {
        code = code << 6 | (c & 0x3f);
    }
    return code;
}

void append_utf8(std::string& text, char32_t code)
{
    if (code < 0x80) {
        text += static_cast<char>(code);
        return;
    }
    const int trailing = code < 0x800 ? 1 : (code < 0x10000 ? 2 : 3);
    text += static_cast<char>(0xff80 >> trailing | code >> (6 * trailing));
    for (int shift = 6 * (trailing - 1); shift >= 0; shift -= 6) {
        text += static_cast<char>(0x80 | (code >> shift & 0x3f));
    }
}

std::string normalise_text(std::string bytes)
{
    if (bytes.starts_with("\xff\xfe") || has_zeros_at(bytes, 1)) {
        bytes = from_utf16(bytes, false);
    } else if (bytes.starts_with("\xfe\xff") || has_zeros_at(bytes, 0)) {
        bytes = from_utf16(bytes, true);
    }
    while (bytes.starts_with("\xef\xbb\xbf")) {
        bytes.erase(0, 3);
    }
    if (contains(bytes, "\r")) {
        bytes = replace_all(replace_all(replace_all(bytes, "\r\r\n", "\n"), "\r\n", "\n"), "\r", "\n");
    }
    return bytes;
}

std::string bytes_to_utf8(std::string_view bytes)
{
    std::string text;
    while (!bytes.empty()) {
        std::size_t length = utf8_length(bytes);
        if (length == 0 || is_carrier(utf8_decode(bytes.substr(0, length)))) {
            append_utf8(text, carrier_base + static_cast<unsigned char>(bytes[0]));
            length = 1;
        } else {
            text += bytes.substr(0, length);
        }
        bytes.remove_prefix(length);
    }
    return text;
}

std::string utf8_to_bytes(std::string text)
{
    if (text.find('\xef') == std::string::npos) {
        return text;
    }
    std::string bytes;
    for (std::string_view rest = text; !rest.empty();) {
        const std::string_view sequence = rest.substr(0, std::max<std::size_t>(utf8_length(rest), 1));
        if (const char32_t code = utf8_decode(sequence); is_carrier(code)) {
            bytes += static_cast<char>(code - carrier_base);
        } else {
            bytes += sequence;
        }
        rest.remove_prefix(sequence.size());
    }
    return bytes;
}

} // namespace ra
