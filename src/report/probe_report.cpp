#include "report/probe_report.hpp"

#include "base/display.hpp"
#include "base/files.hpp"
#include "report/json.hpp"

#include <fmt/core.h>

#include <array>

namespace ra {
namespace {

struct Words {
    const char* name;
    const char* unit;
    const char* capability;
};

Words words_for(ProbeKind kind)
{
    constexpr std::array words{Words{"qp", "queue pair", "max_qp"}, Words{"mr", "byte", "max_mr_size, for one region"},
                               Words{"wr", "work request", "max_qp_wr"}};
    return words.at(static_cast<std::size_t>(kind));
}

std::string name_of(ProbeLimit limit)
{
    constexpr std::array names{"device", "memlock", "vm.max_map_count", "cgroup", "bound", "unknown"};
    return names.at(static_cast<std::size_t>(limit));
}

} // namespace

std::string probe_amount(ProbeKind kind, std::int64_t amount)
{
    return kind == ProbeKind::mr ? format_bytes(amount)
                                 : counted(static_cast<std::size_t>(amount), words_for(kind).unit);
}

std::string probe_text(const ProbeResult& result)
{
    std::string text;
    const auto row = [&](std::string_view label, const std::string& value) {
        if (!value.empty()) {
            text += fmt::format("{:<12}{}\n", label, printable(value));
        }
    };
    const ProbeStop& stop = result.stop;
    row("device", result.device);
    row("reached", probe_amount(result.kind, result.reached));
    if (result.advertised) {
        row("advertised",
            fmt::format("{} ({})", probe_amount(result.kind, *result.advertised), words_for(result.kind).capability));
    }
    row("stopped by", name_of(stop.limit) + ": " + stop.evidence);
    row("errno", stop.error != 0 ? fmt::format("{} ({})", stop.error, error_text(stop.error)) : "");
    row("next", stop.next);
    return text;
}

std::string probe_json(const ProbeResult& result)
{
    const ProbeStop& stop = result.stop;
    return Json::document()
        .set("probe", std::string(words_for(result.kind).name))
        .set("device", result.device)
        .set("reached", result.reached)
        .set("advertised", result.advertised ? Json(*result.advertised) : Json())
        .set("stopped_by", name_of(stop.limit))
        .set("errno", stop.error != 0 ? Json(stop.error) : Json())
        .set("message", stop.evidence)
        .set("fix", stop.next.empty() ? Json() : Json(stop.next))
        .text();
}

} // namespace ra
