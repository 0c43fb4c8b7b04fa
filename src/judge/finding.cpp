#include "judge/finding.hpp"

namespace ra {

std::string_view name_of(Severity severity)
{
    switch (severity) {
    case Severity::advice:
        return "advice";
    case Severity::warning:
        return "warning";
    case Severity::error:
        break;
    }
    return "error";
}

std::optional<Severity> parse_severity(std::string_view name)
{
    for (const Severity severity : {Severity::advice, Severity::warning, Severity::error}) {
        if (name == name_of(severity)) {
            return severity;
        }
    }
    return std::nullopt;
}

} // namespace ra
