#include "compare/diff.hpp"

#include "compare/walk.hpp"
#include "facts/redaction.hpp"

#include <algorithm>
#include <array>

namespace ra {
namespace {

bool reads(const Finding& finding, const Difference& difference, bool pair, const Names& nodes)
{
    const auto is_evidence = [&](const std::string& name) {
        return std::any_of(finding.evidence.begin(), finding.evidence.end(),
                           [&](const Evidence& evidence) { return evidence.fact == name; });
    };
    const auto is_concern = [&](const Path& pattern) {
        // A rule may name one parameter, where the catalogue has only module.*.param.*.
        return matches_pattern(pattern, to_path(difference.spec->pattern)) ||
               std::any_of(difference.facts.begin(), difference.facts.end(), [&](const Names& fact) {
                   return matches_pattern(pattern, parse_path(fact.a).value_or(Path{}));
               });
    };
    const bool concerned =
        finding.concerns.empty() ? !pair : std::any_of(finding.concerns.begin(), finding.concerns.end(), is_concern);
    return std::any_of(difference.facts.begin(), difference.facts.end(),
                       [&](const Names& fact) {
                           return concerned && (pair ? is_evidence("a." + fact.a) || is_evidence("b." + fact.b)
                                                     : is_evidence(finding.node == nodes.a ? fact.a : fact.b));
                       }) ||
           std::any_of(difference.consequences.begin(), difference.consequences.end(),
                       [&](const Difference& consequence) { return reads(finding, consequence, pair, nodes); });
}

// A difference explains a pair finding that concerns it, and a finding on one side only that rests on it.
void attach_findings(Diff& diff)
{
    for (std::size_t i = 0; i < diff.findings.size(); ++i) {
        const Finding& finding = diff.findings[i];
        const bool pair = i < diff.pair_findings;
        const auto is_twin = [&](const Finding& other) {
            return other.rule == finding.rule && other.severity == finding.severity && other.node != finding.node;
        };
        if (!pair && std::any_of(diff.findings.begin(), diff.findings.end(), is_twin)) {
            continue;
        }
        const auto found = std::find_if(diff.differences.begin(), diff.differences.end(),
                                        [&](const Difference& d) { return reads(finding, d, pair, diff.nodes); });
        if (found != diff.differences.end()) {
            found->findings.push_back(i);
        }
    }
}

// A pair finding about an ignored fact is that difference again.
void drop_ignored_findings(Diff& diff, const std::vector<Path>& ignore)
{
    const auto pair_end = diff.findings.begin() + static_cast<std::ptrdiff_t>(diff.pair_findings);
    const auto kept_end = std::remove_if(diff.findings.begin(), pair_end, [&](const Finding& finding) {
        return std::any_of(finding.evidence.begin(), finding.evidence.end(), [&](const Evidence& evidence) {
            const Path name = parse_path(std::string_view(evidence.fact).substr(2)).value_or(Path{});
            return is_ignored(ignore, name) && std::any_of(finding.concerns.begin(), finding.concerns.end(),
                                                           [&](const Path& p) { return matches_pattern(p, name); });
        });
    });
    diff.pair_findings = static_cast<std::size_t>(kept_end - diff.findings.begin());
    diff.findings.erase(kept_end, pair_end);
}

Diff::Verdict verdict_of(const Diff& diff)
{
    const bool conflict = diff.pair_findings > 0 && diff.findings.front().severity == Severity::error;
    if (conflict || !diff.differences.empty()) {
        return Diff::Verdict::different;
    }
    return diff.incomplete.empty() ? Diff::Verdict::same : Diff::Verdict::incomplete;
}

// All that takes both nodes.
Diff compare(const Snapshot& a, const Snapshot& b, const RuleSet& rules, const std::vector<Path>& ignore)
{
    Pairing pairing{pair_devices(a, b), pair_adapters(a, b), {}};
    pairing.netdevs = pair_netdevs(a, b, pairing.devices);
    Walk walk = walk_snapshots(a, b, pairing, ignore);
    find_causes(walk.changes);

    Diff diff{.nodes = {a.label, b.label}, .not_compared = std::move(walk.not_compared), .equal = walk.equal};
    for (NotCompared& unread : unread_on_both(a, b, pairing)) {
        diff.not_compared.push_back(std::move(unread));
    }
    const auto as_root = [](const Snapshot& node) { return node.meta && node.meta->as_root == true; };
    for (NotCompared& fact : diff.not_compared) {
        if (std::max(fact.a, fact.b) == Reason::denied && (fact.a != Reason::denied || as_root(a)) &&
            (fact.b != Reason::denied || as_root(b))) {
            fact.why = "hidden even from root, as in a container";
        }
    }
    diff.differences = fold_changes(walk.changes, ignore, diff.ignored);
    add_notes(diff, walk.others, pairing, ignore);
    Judgement judgement = judge_pair(rules, a, b, Snapshot(), partner_ports(pairing.devices));
    diff.findings = std::move(judgement.findings);
    diff.not_evaluated = std::move(judgement.not_evaluated);
    diff.pair_findings = diff.findings.size();
    drop_ignored_findings(diff, ignore);
    if (walk.compared == 0) {
        diff.incomplete.emplace_back(std::string("no setting is known on both sides") +
                                     (ignore.empty() ? "" : " and not ignored") + ", so there is nothing to compare");
    }
    return diff;
}

} // namespace

Diff diff_nodes(const Snapshot& a, const Snapshot& b, const RuleSet& rules, const std::vector<Path>& ignore)
{
    Diff diff = redaction_key(a) == redaction_key(b)
                    ? compare(a, b, rules, ignore)
                    : compare(without_identities(a), without_identities(b), rules, ignore);
    for (const Snapshot* node : {&a, &b}) {
        for (Finding& finding : judge_host(rules, *node, Snapshot()).findings) {
            diff.findings.push_back(std::move(finding));
        }
        for (const std::string& problem : node->incomplete()) {
            diff.incomplete.push_back(node->label + ": " + problem);
        }
    }
    attach_findings(diff);
    rank(diff.differences, diff.findings);
    diff.verdict = verdict_of(diff);
    return diff;
}

std::string_view name_of(Diff::Verdict verdict)
{
    constexpr std::array names{"same", "different", "incomplete"};
    return names.at(static_cast<std::size_t>(verdict));
}

} // namespace ra
