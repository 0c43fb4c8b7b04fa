#include "report/finding_report.hpp"

#include "base/display.hpp"
#include "base/nodeset.hpp"
#include "judge/baseline.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

namespace ra {
namespace {

constexpr std::size_t margin = 9;

using Alike = std::vector<const Finding*>;

void add_once(Strings& list, const std::string& item)
{
    if (!item.empty() && std::find(list.begin(), list.end(), item) == list.end()) {
        list.push_back(item);
    }
}

template <typename Same>
std::vector<Alike> gather(const Alike& findings, Same same)
{
    std::vector<Alike> groups;
    for (const Finding* finding : findings) {
        const auto group =
            std::find_if(groups.begin(), groups.end(), [&](const Alike& other) { return same(*other[0], *finding); });
        (group != groups.end() ? *group : groups.emplace_back()).push_back(finding);
    }
    return groups;
}

std::string about(const std::string& subjects, const std::string& message)
{
    return subjects.empty() || subjects == "host" || message.starts_with(subjects + " ") ? message
                                                                                         : subjects + ": " + message;
}

// A message may name its own subject, which does not make it another message.
std::string without_subject(const Finding& finding)
{
    const bool named = finding.message.starts_with(finding.subject + " ");
    return named ? finding.message.substr(finding.subject.size() + 1) : finding.message;
}

std::string statement(const Alike& same)
{
    Strings subjects;
    for (const Finding* finding : same) {
        add_once(subjects, finding->subject);
    }
    return about(list_names(subjects), subjects.size() > 1 ? without_subject(*same[0]) : same[0]->message);
}

std::string group_text(const Alike& group, const Terminal& terminal, bool name_nodes)
{
    constexpr std::array paints{Paint::cyan, Paint::yellow, Paint::red};
    const Finding& first = *group[0];
    const std::string indent(margin, ' ');
    std::string lead =
        padded(terminal.paint(paints.at(static_cast<std::size_t>(first.severity)), name_of(first.severity)), margin);
    std::string text;
    const auto same_message = [](const Finding& a, const Finding& b) {
        return without_subject(a) == without_subject(b);
    };
    for (const Alike& same : gather(group, same_message)) {
        const std::string line = (name_nodes ? first.node + ": " : "") + statement(same);
        text += terminal.paragraph(lead, text.empty() ? fmt::format("{} [{}]", line, first.rule) : line);
        lead = indent;
    }
    if (!first.symptom.empty()) {
        // A baseline knows only why a fact matters, not what this value of it does.
        const std::string_view label = first.rule == baseline_rule ? "why: " : "symptom: ";
        text += terminal.paragraph(indent + terminal.paint(Paint::dim, label), first.symptom);
    }
    Strings fixes;
    for (const Finding* finding : group) {
        add_once(fixes, finding->fix);
    }
    // A fix is never folded: it may hold a command to be copied.
    for (const std::string& fix : fixes) {
        text += indent + terminal.paint(Paint::green, "fix: ") + printable(fix) + "\n";
    }
    return text + "\n";
}

} // namespace

std::string list_names(const Strings& names)
{
    constexpr std::size_t most_listed = 8;
    return names.size() <= most_listed ? join(names, ", ") : fold_nodeset(names);
}

std::string findings_text(std::span<const Finding> findings, const Terminal& terminal, bool name_nodes)
{
    Alike all;
    for (const Finding& finding : findings) {
        all.push_back(&finding);
    }
    const auto same_cause = [](const Finding& a, const Finding& b) {
        return a.rule == b.rule && a.severity == b.severity && a.node == b.node && a.symptom == b.symptom;
    };
    std::string text;
    for (const Alike& group : gather(all, same_cause)) {
        text += group_text(group, terminal, name_nodes);
    }
    return text;
}

std::string finding_line(const Finding& finding)
{
    return fmt::format("{} [{}]", about(finding.subject, finding.message), finding.rule);
}

Json finding_json(const Finding& finding)
{
    Json evidence = Json::object();
    for (const Evidence& item : finding.evidence) {
        evidence.set(item.fact, item.value);
    }
    Json json = Json::object();
    json.set("rule", finding.rule).set("severity", name_of(finding.severity));
    json.set("node", finding.node).set("subject", finding.subject);
    json.set("message", finding.message).set("symptom", finding.symptom);
    json.set("evidence", std::move(evidence)).set("fix", finding.fix);
    return json;
}

Json findings_json(std::span<const Finding> findings)
{
    Json list = Json::array();
    for (const Finding& finding : findings) {
        list.add(finding_json(finding));
    }
    return list;
}

Json not_evaluated_json(const NotEvaluated& blocked)
{
    Json unknown = Json::object();
    for (const UnknownFact& item : blocked.unknown) {
        unknown.set(item.fact, name_of(item.reason));
    }
    Json json = Json::object();
    json.set("rule", blocked.rule).set("severity", name_of(blocked.severity));
    json.set("node", blocked.node).set("subject", blocked.subject);
    json.set("applies", blocked.applies ? Json(true) : Json()).set("unknown", std::move(unknown));
    return json;
}

} // namespace ra
