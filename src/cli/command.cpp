#include "cli/command.hpp"

#include "base/error.hpp"

namespace ra {

Strings Arguments::values(std::string_view option) const
{
    const auto found = options.find(option);
    return found != options.end() ? found->second : Strings{};
}

std::string Arguments::value(std::string_view option) const
{
    const Strings all = values(option);
    return all.empty() ? "" : all.back();
}

std::optional<double> Arguments::seconds(std::string_view option) const
{
    if (!has(option)) {
        return std::nullopt;
    }
    const std::map<char, double> units{{'s', 1}, {'m', 60}, {'h', 3600}, {'d', 86400}, {'w', 7 * 86400}};
    const std::string text = value(option);
    const auto unit = text.empty() ? units.end() : units.find(text.back());
    const auto number = parse_real(std::string_view(text).substr(0, text.size() - (unit != units.end() ? 1 : 0)));
    const double total = number.value_or(-1) * (unit != units.end() ? unit->second : 1);
    constexpr double century = 100.0 * 365 * 86400;
    if (total < 0 || total > century) {
        fail("{} {}: give a number of seconds, or one with a unit such as 15m, 12h or 7d", option, text);
    }
    return total;
}

Option output_option()
{
    return {"--output,-o", "FILE", "Write the result to FILE, atomically"};
}

Option format_option(std::string choices)
{
    return {"--format", "FORMAT", "The report's format", std::move(choices)};
}

} // namespace ra
