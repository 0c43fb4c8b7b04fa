#include "judge/waivers.hpp"

#include "base/error.hpp"
#include "base/nodeset.hpp"
#include "judge/baseline.hpp"

#include <algorithm>

namespace ra {
namespace {

const std::string& filled_text(const Item& item)
{
    if (trim(item.text()).empty()) {
        item.reject(item.key + " is empty");
    }
    return item.text();
}

// A fact can be named from the root, or from a device or port as a baseline's groups and findings name it.
std::vector<Path> read_fact(const Item& item)
{
    constexpr int most_double_stars = 2;
    const auto pattern = parse_path(item.text());
    if (!pattern || std::count(pattern->begin(), pattern->end(), "**") > most_double_stars) {
        item.reject(fmt::format("'{}' is not a fact name or pattern", item.text()));
    }
    std::vector<Path> patterns;
    if (matches_pattern(*pattern, Path{"count"})) {
        patterns.push_back({"count"});
    }
    for (const Path& scope : {Path(), to_path("device.*"), to_path("device.*.port.*"), to_path("netdev.*")}) {
        for (const Target& target : find_targets(scope, *pattern)) {
            Path& whole = patterns.emplace_back(scope);
            whole.insert(whole.end(), target.pattern.begin(), target.pattern.end());
        }
    }
    if (patterns.empty()) {
        const std::string hint = suggest_target({}, *pattern);
        item.reject("unknown fact " + item.text() + (hint.empty() ? suggest_target({"device", "*"}, *pattern) : hint));
    }
    return patterns;
}

void read_nodes(const Item& item, Waiver& waiver)
{
    waiver.nodes = join(item.texts(), ",");
    try {
        const Strings names = expand_nodeset(waiver.nodes);
        waiver.node_names.insert(names.begin(), names.end());
    } catch (const Error& error) {
        item.reject(error.what());
    }
    if (waiver.node_names.empty()) {
        item.reject("this node set is empty");
    }
}

Waiver read_waiver(const Item& table, Strings rule_ids)
{
    table.allow_only("rule reason until nodes subject fact");
    const Item& rule = table.require("rule");
    rule_ids.emplace_back(baseline_rule);
    if (std::find(rule_ids.begin(), rule_ids.end(), rule.text()) == rule_ids.end()) {
        const std::string hint = suggestion(rule.text(), rule_ids);
        rule.reject("there is no rule " + rule.text() + (hint.empty() ? "; rdma-audit rules lists them" : hint));
    }
    if (table.find("reason") == nullptr) {
        table.reject("a waiver needs a reason: say why the finding is accepted");
    }
    Waiver waiver{.rule = rule.text(),
                  .reason = filled_text(table.require("reason")),
                  .origin = fmt::format("{}:{}", *table.file, table.line)};
    if (const Item* until = table.find("until")) {
        constexpr std::int64_t day = 86400;
        if (until->time() % day != 0) {
            until->reject("until is a date without a time, such as 2027-02-01");
        }
        waiver.expires = until->time() + day;
    }
    if (const Item* nodes = table.find("nodes")) {
        read_nodes(*nodes, waiver);
    }
    if (const Item* subject = table.find("subject")) {
        waiver.subject = filled_text(*subject);
    }
    if (const Item* fact = table.find("fact")) {
        waiver.fact = fact->text();
        waiver.fact_patterns = read_fact(*fact);
    } else if (waiver.rule == baseline_rule) {
        table.reject("a waiver for baseline needs a fact, such as \"firmware\", \"port.*.state\" or \"count\"");
    }
    return waiver;
}

bool covers_subject(const Waiver& waiver, const Snapshot& node, const std::string& rule, std::string_view subject)
{
    if (rule != waiver.rule) {
        return false;
    }
    const std::string_view host = node.root().get("host.name").text();
    const auto& names = waiver.node_names;
    const auto is_named = [&](std::string_view name) {
        return names.contains(name) || names.contains(name.substr(0, name.find('.')));
    };
    // A device stands for its ports too.
    return (names.empty() || is_named(node.label) || is_named(host)) &&
           (waiver.subject.empty() || matches_glob(waiver.subject, subject) ||
            matches_glob(waiver.subject, subject.substr(0, subject.rfind('/'))));
}

bool covers_fact(const Waiver& waiver, const Path& name)
{
    return std::any_of(waiver.fact_patterns.begin(), waiver.fact_patterns.end(),
                       [&](const Path& pattern) { return matches_pattern(pattern, name); });
}

bool covers_fact(const Waiver& waiver, std::string_view name)
{
    if (name.starts_with("a.") || name.starts_with("b.")) {
        name.remove_prefix(2);
    }
    const auto path = parse_path(name);
    return path && covers_fact(waiver, *path);
}

} // namespace

std::vector<Waiver> read_waivers(const std::string& path, const Strings& rule_ids)
{
    const Document document = read_document(path);
    check_format(document.root, waivers_format, "waiver file");
    document.root.allow_only("format waive");
    std::vector<Waiver> waivers;
    if (const Item* list = document.root.find("waive")) {
        if (list->kind != Item::Kind::array) {
            list->reject("write each waiver as [[waive]], with two brackets");
        }
        for (const Item& table : list->items) {
            waivers.push_back(read_waiver(table, rule_ids));
        }
    }
    return waivers;
}

bool has_expired(const Waiver& waiver, std::int64_t now)
{
    return waiver.expires && now >= *waiver.expires;
}

bool covers(const Waiver& waiver, const Snapshot& node, const Finding& finding)
{
    if (!covers_subject(waiver, node, finding.rule, finding.subject)) {
        return false;
    }
    if (finding.rule == baseline_rule) {
        return std::any_of(finding.concerns.begin(), finding.concerns.end(),
                           [&](const Path& name) { return covers_fact(waiver, name); });
    }
    return waiver.fact.empty() || std::any_of(finding.evidence.begin(), finding.evidence.end(),
                                              [&](const Evidence& item) { return covers_fact(waiver, item.fact); });
}

bool covers(const Waiver& waiver, const Snapshot& node, const NotEvaluated& blocked)
{
    return covers_subject(waiver, node, blocked.rule, blocked.subject) &&
           (waiver.fact.empty() ||
            std::all_of(blocked.unknown.begin(), blocked.unknown.end(),
                        [&](const UnknownFact& item) { return covers_fact(waiver, item.fact); }));
}

} // namespace ra
