// The only file that sees TOML++.

#include "facts/document.hpp"

#include "base/display.hpp"
#include "base/encoding.hpp"
#include "base/error.hpp"

// TOML++ 3.3 asserts, or assumes to the optimiser, things that malformed input makes false; it then reports the
// mistake properly all the same.
#define TOML_ASSERT(expression) static_cast<void>(0)
#undef NDEBUG
#define TOML_HEADER_ONLY 1
#define TOML_ENABLE_FORMATTERS 0
#include <toml++/toml.h>

#include <algorithm>
#include <ctime>

namespace ra {
namespace {

[[noreturn]] void fail_at(const std::string& file, std::string_view text, std::size_t at, std::string_view problem)
{
    const std::string_view before = text.substr(0, at);
    fail("{}:{}:{}: {}", file, std::count(before.begin(), before.end(), '\n') + 1, at - before.rfind('\n'), problem);
}

// The position of the last character of the string that starts at `at`.
std::size_t end_of_string(std::string_view text, std::size_t at)
{
    const char quote = text[at];
    const std::string_view triple = quote == '"' ? R"(""")" : "'''";
    const bool multi_line = text.substr(at).starts_with(triple);
    for (at += multi_line ? 3 : 1; at < text.size(); ++at) {
        if (text[at] == '\\' && quote == '"') {
            ++at;
        } else if (multi_line && text.substr(at).starts_with(triple)) {
            return std::min(text.find_first_not_of(quote, at), text.size()) - 1;
        } else if (!multi_line && (text[at] == quote || text[at] == '\n')) {
            break;
        }
    }
    return at;
}

// TOML++ recurses once for each part of a dotted key, without a limit, and overflows the stack.
void check_nesting(std::string_view text, const std::string& file)
{
    int dots = 0;
    int depth = 0;
    for (std::size_t at = 0; at < text.size(); ++at) {
        switch (text[at]) {
        case '"':
        case '\'':
            at = end_of_string(text, at);
            break;
        case '#':
            at = std::min(text.find('\n', at), text.size()) - 1;
            break;
        case '\n':
        case ',':
        case '=':
            dots = 0;
            break;
        case ']':
        case '}':
            depth = std::max(depth - 1, 0);
            break;
        case '.':
        case '[':
        case '{':
            if (++(text[at] == '.' ? dots : depth) >= deepest_nesting) {
                fail_at(file, text, at, fmt::format("nested deeper than the limit of {} levels", deepest_nesting));
            }
            break;
        default:
            break;
        }
    }
}

std::int64_t seconds_since_1970(const toml::date_time& moment)
{
    std::tm utc{};
    utc.tm_year = moment.date.year - 1900;
    utc.tm_mon = moment.date.month - 1;
    utc.tm_mday = moment.date.day;
    utc.tm_hour = moment.time.hour;
    utc.tm_min = moment.time.minute - (moment.offset ? moment.offset->minutes : 0);
    utc.tm_sec = moment.time.second;
    return timegm(&utc);
}

void convert(toml::node& node, Item& item);

void convert_child(toml::node& node, const toml::source_region& where, Item& parent, std::string key)
{
    Item& item = parent.items.emplace_back();
    item.key = utf8_to_bytes(std::move(key));
    item.file = parent.file;
    item.line = where.begin.line;
    item.column = where.begin.column;
    convert(node, item);
}

void convert(toml::node& node, Item& item)
{
    item.kind = Item::Kind::scalar;
    switch (node.type()) {
    case toml::node_type::table:
        item.kind = Item::Kind::table;
        item.items.reserve(node.as_table()->size());
        for (auto&& [key, child] : *node.as_table()) {
            convert_child(child, key.source(), item, std::string(key.str()));
        }
        break;
    case toml::node_type::array:
        item.kind = Item::Kind::array;
        item.items.reserve(node.as_array()->size());
        for (toml::node& child : *node.as_array()) {
            convert_child(child, child.source(), item, {});
        }
        break;
    case toml::node_type::string:
        item.scalar = utf8_to_bytes(std::move(node.as_string()->get()));
        break;
    case toml::node_type::integer:
        item.scalar = node.as_integer()->get();
        break;
    case toml::node_type::floating_point:
        item.scalar = node.as_floating_point()->get();
        break;
    case toml::node_type::boolean:
        item.scalar = node.as_boolean()->get();
        break;
    case toml::node_type::date:
        item.kind = Item::Kind::time;
        item.scalar = seconds_since_1970(toml::date_time(node.as_date()->get()));
        break;
    case toml::node_type::date_time:
        item.kind = Item::Kind::time;
        item.scalar = seconds_since_1970(node.as_date_time()->get());
        break;
    default:
        item.reject("a time of day needs a date");
    }
}

// Blanks what editors and ticket systems add outside strings: a legacy code page's bytes in a comment, non-breaking
// spaces, and Markdown's fence lines.
std::string without_litter(std::string_view text)
{
    std::string plain(text);
    for (std::size_t at = 0; at < plain.size(); ++at) {
        const std::string_view rest = text.substr(at);
        if (plain[at] == '"' || plain[at] == '\'') {
            at = end_of_string(plain, at);
        } else if (plain[at] == '#' || (rest.starts_with("```") && (at == 0 || text[at - 1] == '\n'))) {
            for (; at < plain.size() && plain[at] != '\n'; ++at) {
                plain[at] = ' ';
            }
        } else if (rest.starts_with("\xc2\xa0")) {
            plain.replace(at, 2, "  ");
        }
    }
    return plain;
}

toml::table parse_toml(std::string_view text, const std::string& file)
{
    try {
        return toml::parse(text);
    } catch (const toml::parse_error& error) {
        if (const std::string plain = without_litter(text); plain != text) {
            return parse_toml(plain, file);
        }
        fail("{}:{}:{}: not valid TOML: {}", file, error.source().begin.line, error.source().begin.column,
             replace_all(error.description(), "Error while parsing", "in"));
    }
}

} // namespace

Document parse_document(std::string_view text, const std::string& file)
{
    if (text.size() > largest_document) {
        fail("{}: is larger than the limit of {}", file, format_bytes(largest_document));
    }
    if (const auto zero = text.find('\0'); zero != std::string_view::npos) {
        fail_at(file, text, zero, "this is binary data, not a TOML file");
    }
    check_nesting(text, file);
    toml::table table = parse_toml(text, file);
    Document document{std::make_unique<const std::string>(file), {}};
    document.root.file = document.file.get();
    convert(table, document.root);
    return document;
}

} // namespace ra
