#include "logs/cleaner.hpp"

#include "base/encoding.hpp"
#include "base/text.hpp"

#include <algorithm>
#include <array>
#include <utility>

namespace ra::logs {
namespace {

constexpr std::size_t lookahead = 2048; // also the longest HTML tag
constexpr std::size_t npos = std::string_view::npos;

constexpr std::array<bool, 256> specials = [] {
    std::array<bool, 256> table{};
    for (std::size_t c = 0; c < table.size(); ++c) {
        table[c] = c < ' ' || c >= 0x7f || c == '<' || c == '&' || c == '=';
    }
    return table;
}();

void append_plain(std::string& out, char32_t code)
{
    if (code == 0xa0 || (code >= 0x2000 && code <= 0x200a) || code == 0x202f || code < ' ') {
        out += code == '\n' ? '\n' : ' ';
    } else if (code == 0x2018 || code == 0x2019) {
        out += '\'';
    } else if (code == 0x201c || code == 0x201d) {
        out += '"';
    } else if ((code >= 0x2010 && code <= 0x2013) || code == 0x2212) {
        out += '-';
    } else if (code != 0xfeff && code != 0x200b) {
        append_utf8(out, code);
    }
}

// With the quote marks of a mail after it.
std::size_t new_line(std::string_view rest, std::string& out)
{
    out += '\n';
    rest = rest.substr(0, 64);
    std::size_t taken = rest.starts_with("\r\r\n") ? 3 : (rest.starts_with("\r\n") ? 2 : 1);
    for (std::size_t at = taken; at < rest.size() && (rest[at] == ' ' || rest[at] == '>'); ++at) {
        taken = rest[at] == '>' ? at + 1 : taken;
    }
    return taken;
}

std::size_t skip_escape(std::string_view rest)
{
    if (!rest.substr(1).starts_with('[')) {
        return rest.substr(1).starts_with("(B") ? 3 : 1;
    }
    const std::size_t end = rest.substr(0, 32).find_first_not_of("0123456789;:?", 2);
    return end != npos && rest[end] >= '@' ? end + 1 : 1;
}

// Only tags that are known by name: logs have angle brackets of their own.
std::size_t html_tag(std::string_view rest, std::string& out)
{
    const std::size_t start = rest.substr(1).starts_with('/') ? 2 : 1;
    const std::size_t stop = rest.substr(0, 14).find_first_of(" \r\n/>", start);
    const std::string name = stop == npos ? "" : lower(rest.substr(start, stop - start));
    const bool breaks = is_one_of(name, "br p div pre li tr blockquote html body table ul ol h1 h2 h3");
    const bool known = breaks || is_one_of(name, "span font a b i u em strong code tt wbr mark td th");
    const std::size_t end = known ? rest.substr(0, lookahead).find_first_of("<>", stop) : npos;
    if (end == npos || rest[end] != '>' || (end - stop > 2 && !contains(rest.substr(0, end), "="))) {
        out += '<';
        return 1;
    }
    if (breaks && !out.ends_with('\n')) {
        out += '\n';
    } else if (name == "td") {
        out += ' ';
    }
    return end + 1;
}

std::size_t html_entity(std::string_view rest, std::string& out)
{
    constexpr std::array<std::pair<std::string_view, char>, 8> names{{{"amp", '&'},
                                                                      {"lt", '<'},
                                                                      {"gt", '>'},
                                                                      {"quot", '"'},
                                                                      {"apos", '\''},
                                                                      {"nbsp", ' '},
                                                                      {"rsquo", '\''},
                                                                      {"lsquo", '\''}}};
    const std::size_t end = rest.substr(0, 10).find(';');
    const std::string_view name = end == npos ? "" : rest.substr(1, end - 1);
    std::int64_t code = 0;
    if (name.starts_with('#')) {
        code = parse_integer((name.starts_with("#x") ? "0" : "") + std::string(name.substr(1))).value_or(0);
    }
    for (const auto& [known, character] : names) {
        code = known == name ? static_cast<unsigned char>(character) : code;
    }
    if (code <= 0 || code >= 0xd800) {
        out += '&';
        return 1;
    }
    if (code != '>' || !(out.ends_with('\n') || out.ends_with("\n "))) { // a quoted mail, in a web archive
        append_plain(out, static_cast<char32_t>(code));
    }
    return end + 1;
}

// Quoted-printable ends a line that it broke, at about 76 characters, with "=".
bool is_soft_break(std::string_view rest, std::string_view out)
{
    constexpr std::size_t shortest = 60;
    return (rest.starts_with("=\n") || rest.starts_with("=\r\n")) && out.size() >= shortest && !out.ends_with('=') &&
           !contains(out.substr(out.size() - shortest), "\n");
}

} // namespace

void Cleaner::decode(std::string_view bytes, bool last)
{
    if (encoding_ == Encoding::bytes) {
        held_ += bytes;
        return;
    }
    undecoded_ += bytes;
    if (encoding_ == Encoding::undecided) {
        if (undecoded_.size() < 4 && !last) {
            return;
        }
        const std::string_view head = std::string_view(undecoded_).substr(0, 4);
        const auto zeros_at = [&](std::size_t odd) {
            return head.size() == 4 && head[odd] == 0 && head[odd + 2] == 0 && head[1 - odd] != 0 && head[3 - odd] != 0;
        };
        held_ = "\n"; // the first line can be quoted too
        if (head.starts_with("\xff\xfe") || zeros_at(1)) {
            encoding_ = Encoding::utf16_little;
        } else if (head.starts_with("\xfe\xff") || zeros_at(0)) {
            encoding_ = Encoding::utf16_big;
        } else {
            encoding_ = Encoding::bytes;
            held_ += std::exchange(undecoded_, {});
            return;
        }
    }
    const std::size_t high = encoding_ == Encoding::utf16_big ? 0 : 1;
    std::size_t at = 0;
    for (; at + 1 < undecoded_.size(); at += 2) {
        const char32_t code = static_cast<unsigned char>(undecoded_[at + high]) << 8 |
                              static_cast<unsigned char>(undecoded_[at + 1 - high]);
        append_utf8(held_, (code & 0xf800) == 0xd800 ? 0xfffd : code); // no message has a character beyond 16 bits
    }
    undecoded_.erase(0, at);
}

std::size_t Cleaner::special(std::string_view rest, std::string& out)
{
    switch (rest[0]) {
    case '\n':
    case '\r':
        return new_line(rest, out);
    case '\x1b':
        return skip_escape(rest);
    case '<':
        return html_tag(rest, out);
    case '&':
        return html_entity(rest, out);
    case '=':
        if (is_soft_break(rest, out)) {
            quoted_printable_ = true;
            return rest[1] == '\r' ? 3 : 2;
        }
        if (quoted_printable_ && (rest.starts_with("=3D") || rest.starts_with("=20"))) {
            out += rest[1] == '3' ? '=' : ' ';
            return 3;
        }
        out += '=';
        return 1;
    default:
        break;
    }
    const std::size_t length = utf8_length(rest);
    if (length == 0) {
        out += rest[0] == '\xa0' ? ' ' : (rest[0] == '\x92' ? '\'' : rest[0]); // Windows-1252
        return 1;
    }
    append_plain(out, utf8_decode(rest.substr(0, length)));
    return length;
}

void Cleaner::feed(std::string_view bytes, bool last, std::string& out)
{
    decode(bytes, last);
    const std::string_view text = held_;
    const std::size_t limit = last ? text.size() : text.size() - std::min(text.size(), lookahead);
    const char* const data = text.data();
    const bool* const is_special = specials.data();
    std::size_t at = 0;
    while (at < limit) {
        const std::size_t start = at;
        while (at < limit && !is_special[static_cast<unsigned char>(data[at])]) {
            ++at;
        }
        out.append(data + start, at - start);
        if (at < limit) {
            at += special(text.substr(at), out);
        }
    }
    held_.erase(0, at);
}

} // namespace ra::logs
