#include "base/nodeset.hpp"

#include "base/display.hpp"
#include "base/error.hpp"

#include <algorithm>
#include <map>
#include <set>

namespace ra {
namespace {

class Expansion {
public:
    explicit Expansion(std::string_view text) : text_(text) {}

    Strings names()
    {
        std::set<std::string> names;
        char operation = ',';
        for (std::string_view rest = text_;;) {
            const std::size_t end = end_of_term(rest);
            apply(operation, names, term(trim(rest.substr(0, end))));
            if (end == rest.size()) {
                break;
            }
            operation = rest[end];
            rest.remove_prefix(end + 1);
        }
        Strings sorted(names.begin(), names.end());
        std::stable_sort(sorted.begin(), sorted.end(), natural_less);
        return sorted;
    }

private:
    [[noreturn]] void reject(std::string_view problem) const
    {
        constexpr std::size_t most_shown = 80;
        fail("node set '{}{}': {}", text_.substr(0, most_shown), text_.size() > most_shown ? "..." : "", problem);
    }

    void check_size(std::size_t count) const
    {
        if (count > room_) {
            reject("it stands for more than " + counted(largest_nodeset, "name"));
        }
    }

    static std::size_t end_of_term(std::string_view text)
    {
        bool bracketed = false;
        for (std::size_t at = 0; at < text.size(); ++at) {
            bracketed = text[at] == '[' || (bracketed && text[at] != ']');
            if (!bracketed && contains(",!&^", text.substr(at, 1))) {
                return at;
            }
        }
        return text.size();
    }

    static void apply(char operation, std::set<std::string>& names, std::set<std::string> operand)
    {
        if (operation == '&') {
            std::erase_if(names, [&](const std::string& name) { return !operand.contains(name); });
            return;
        }
        if (operation != '!') {
            names.merge(operand); // leaves in `operand` what both have
        }
        if (operation != ',') {
            for (const std::string& name : operand) {
                names.erase(name);
            }
        }
    }

    std::int64_t number(std::string_view digits) const
    {
        constexpr std::size_t most_digits = 18;
        if (digits.empty() || digits.size() > most_digits || !std::all_of(digits.begin(), digits.end(), is_digit)) {
            reject(fmt::format("'{}' is not a number; a range looks like [1-8,10] or [001-016/2]", digits));
        }
        return std::stoll(std::string(digits));
    }

    void add_range(std::string_view range, Strings& indexes) const
    {
        const auto [bounds, step_text] = split_once(range, '/').value_or(std::pair(range, std::string_view("1")));
        const auto [from, to] = split_once(bounds, '-').value_or(std::pair(bounds, bounds));
        const std::int64_t first = number(from);
        const std::int64_t last = number(to);
        const std::int64_t step = number(step_text);
        if (first > last || step < 1) {
            reject(fmt::format("the range {} does not count upwards", range));
        }
        const auto is_padded = [](std::string_view digits) { return digits.size() > 1 && digits[0] == '0'; };
        if ((is_padded(from) || is_padded(to)) && from.size() != to.size()) {
            reject(fmt::format("the two ends of {} are padded to different lengths", range));
        }
        check_size(indexes.size() + static_cast<std::size_t>((last - first) / step) + 1);
        for (std::int64_t index = first; index <= last; index += step) {
            indexes.push_back(fmt::format("{:0{}}", index, from.size()));
        }
    }

    void check_literal(std::string_view literal) const
    {
        if (contains(literal, "]")) {
            reject("a ] has no [ before it");
        }
        if (literal.find_first_of("@*?") != std::string_view::npos) {
            reject("groups and wildcards need the cluster's configuration; expand them first with nodeset -f");
        }
        if (std::any_of(literal.begin(), literal.end(), [](unsigned char c) { return c <= ' '; })) {
            reject("separate names with commas, not spaces");
        }
    }

    std::set<std::string> term(std::string_view text)
    {
        constexpr std::size_t longest_name = 255;
        if (text.empty()) {
            reject("a name is missing");
        }
        Strings names{""};
        while (!text.empty()) {
            Strings parts;
            if (text[0] == '[') {
                const std::size_t close = text.find(']');
                if (close == std::string_view::npos) {
                    reject("a [ is not closed");
                }
                for (const std::string_view range : split(text.substr(1, close - 1), ',')) {
                    add_range(trim(range), parts);
                }
                text.remove_prefix(close + 1);
            } else {
                parts.emplace_back(text.substr(0, text.find('[')));
                check_literal(parts[0]);
                text.remove_prefix(parts[0].size());
            }
            check_size(names.size() * parts.size());
            if (names.back().size() + parts.back().size() > longest_name) {
                reject(fmt::format("a name is longer than {} characters", longest_name));
            }
            Strings longer;
            for (const std::string& name : names) {
                for (const std::string& part : parts) {
                    longer.push_back(name + part);
                }
            }
            names = std::move(longer);
        }
        room_ -= names.size();
        return {names.begin(), names.end()};
    }

    std::string_view text_;
    std::size_t room_ = largest_nodeset;
};

// Names that differ only in their runs of digits are points in a space with an axis for each run. A box is a set of
// indexes on each axis, and stands for every combination of them.
using Axis = Strings;
using Box = std::vector<Axis>;

bool index_less(const std::string& a, const std::string& b)
{
    return a.size() != b.size() ? a.size() < b.size() : a < b;
}

std::string successor(std::string digits)
{
    for (auto digit = digits.rbegin(); digit != digits.rend(); ++digit) {
        if (*digit != '9') {
            ++*digit;
            return digits;
        }
        *digit = '0';
    }
    return "1" + digits;
}

std::string axis_text(const Axis& axis)
{
    Strings ranges;
    for (std::size_t first = 0, last = 0; first < axis.size(); first = ++last) {
        const bool padded = axis[first].size() > 1 && axis[first][0] == '0';
        while (last + 1 < axis.size() && axis[last + 1] == successor(axis[last]) &&
               (!padded || axis[last + 1].size() == axis[first].size())) {
            ++last;
        }
        ranges.push_back(first == last ? axis[first] : axis[first] + "-" + axis[last]);
    }
    return axis.size() == 1 ? axis[0] : "[" + join(ranges, ",") + "]";
}

// ClusterShell's order, on which its choice among equally good foldings depends: larger boxes first, then axis by
// axis the longer, then by first and last index as text.
bool box_before(const Box& a, const Box& b)
{
    const auto volume = [](const Box& box) {
        std::size_t product = 1;
        for (const Axis& axis : box) {
            product *= axis.size();
        }
        return product;
    };
    if (volume(a) != volume(b)) {
        return volume(a) > volume(b);
    }
    for (std::size_t i = 0; i < a.size(); ++i) {
        if (a[i].size() != b[i].size()) {
            return a[i].size() > b[i].size();
        }
        if (a[i].front() != b[i].front() || a[i].back() != b[i].back()) {
            return std::tie(a[i].front(), a[i].back()) < std::tie(b[i].front(), b[i].back());
        }
    }
    return false;
}

// Boxes never overlap, so two that differ on one axis alone make one box.
bool absorb(Box& box, Box& other)
{
    const auto [mine, theirs] = std::mismatch(box.begin(), box.end(), other.begin());
    if (!std::equal(mine + 1, box.end(), theirs + 1)) {
        return false;
    }
    const auto added = mine->insert(mine->end(), theirs->begin(), theirs->end());
    if (index_less(*added, *(added - 1))) {
        std::inplace_merge(mine->begin(), added, mine->end(), index_less);
    }
    other.clear();
    return true;
}

bool merge_pass(std::vector<Box>& boxes, bool neighbours_only)
{
    std::stable_sort(boxes.begin(), boxes.end(), box_before);
    for (std::size_t i = 0; i < boxes.size(); ++i) {
        for (std::size_t j = i + 1; !boxes[i].empty() && j < boxes.size(); ++j) {
            if (!boxes[j].empty() && !absorb(boxes[i], boxes[j]) && neighbours_only) {
                break;
            }
        }
    }
    return std::erase_if(boxes, [](const Box& box) { return box.empty(); }) > 0;
}

// Names that share a shape: "r%sn%s", by which ClusterShell sorts them, and the text around the runs of digits.
struct Family {
    Strings literals;
    std::vector<Box> boxes;
};

void add_name(std::map<std::string, Family>& families, std::string_view name)
{
    Strings literals{""};
    Box point;
    for (std::size_t at = 0; at < name.size(); ++at) {
        if (!is_digit(name[at])) {
            literals.back() += name[at];
        } else if (at > 0 && is_digit(name[at - 1])) {
            point.back()[0] += name[at];
        } else {
            point.push_back({std::string(1, name[at])});
            literals.emplace_back();
        }
    }
    Strings escaped;
    for (const std::string& literal : literals) {
        escaped.push_back(replace_all(literal, "%", "%%"));
    }
    Family& family = families[join(escaped, "%s")];
    family.literals = std::move(literals);
    family.boxes.push_back(std::move(point));
}

} // namespace

Strings expand_nodeset(std::string_view text)
{
    return Expansion(text).names();
}

std::string fold_nodeset(const Strings& names)
{
    std::map<std::string, Family> families;
    for (const std::string& name : std::set<std::string>(names.begin(), names.end())) {
        add_name(families, name);
    }
    Strings terms;
    for (auto& [shape, family] : families) {
        for (const bool neighbours_only : {true, false}) {
            while (family.boxes.size() > 1 && merge_pass(family.boxes, neighbours_only)) {
            }
        }
        for (const Box& box : family.boxes) {
            std::string& term = terms.emplace_back(family.literals[0]);
            for (std::size_t i = 0; i < box.size(); ++i) {
                term += axis_text(box[i]) + family.literals[i + 1];
            }
        }
    }
    return join(terms, ",");
}

} // namespace ra
