#include "compare/diff.hpp"

#include "compare/walk.hpp"

#include <algorithm>
#include <array>
#include <tuple>

namespace ra {
namespace {

// A consequence that only says its cause again in other words goes when the cause is ignored. Any other stays: with
// the kernel's version ignored, a halved queue pair table must still show.
bool only_restates(const FactSpec& spec)
{
    return spec.has(derived) || spec.kind == Class::state || spec.type == Type::version || spec.impact == Impact::low;
}

bool is_dropped(const std::vector<Change>& changes, std::size_t index, const std::vector<Path>& ignore)
{
    const Change& change = changes[index];
    if (is_ignored(ignore, change.path_a) || is_ignored(ignore, change.path_b)) {
        return true;
    }
    if (!change.cause || !is_dropped(changes, *change.cause, ignore)) {
        return false;
    }
    // What a module, device or netdev has on one side only is no more than its being there.
    const Change& cause = changes[*change.cause];
    return only_restates(*change.spec) ||
           ((!cause.a || !cause.b) && cause.scope.kind != Scope::Kind::host &&
            cause.a.has_value() == change.a.has_value() && cause.b.has_value() == change.b.has_value());
}

// The same difference on eight adapters is said once.
void merge_into(std::vector<Difference>& list, Difference difference)
{
    const auto same = std::find_if(list.begin(), list.end(), [&](const Difference& other) {
        return other.spec == difference.spec && other.key == difference.key && other.a == difference.a &&
               other.b == difference.b;
    });
    if (same == list.end()) {
        list.push_back(std::move(difference));
        return;
    }
    same->subjects.insert(same->subjects.end(), difference.subjects.begin(), difference.subjects.end());
    same->facts.insert(same->facts.end(), difference.facts.begin(), difference.facts.end());
    same->impact = std::min(same->impact, difference.impact);
    for (Difference& consequence : difference.consequences) {
        merge_into(same->consequences, std::move(consequence));
    }
}

void fold(Diff& diff, const std::vector<Change>& changes, const std::vector<Path>& ignore)
{
    std::vector<std::optional<Difference>> roots(changes.size());
    std::vector<std::pair<std::size_t, std::size_t>> followers;
    for (std::size_t i = 0; i < changes.size(); ++i) {
        if (is_dropped(changes, i, ignore)) {
            ++diff.ignored;
            continue;
        }
        std::size_t root = i;
        for (auto above = changes[i].cause; above; above = changes[*above].cause) {
            root = is_dropped(changes, *above, ignore) ? root : *above;
        }
        if (root == i) {
            roots[i] = to_difference(changes[i]);
        } else {
            followers.emplace_back(root, i);
        }
    }
    for (const auto& [root, follower] : followers) {
        // The parameters of a module that is loaded on one side say nothing about how much that matters.
        if (changes[follower].scope.kind == Scope::Kind::hardware || (changes[follower].a && changes[follower].b)) {
            roots[root]->impact = std::min(roots[root]->impact, changes[follower].spec->impact);
        }
        merge_into(roots[root]->consequences, to_difference(changes[follower]));
    }
    for (std::optional<Difference>& root : roots) {
        if (root) {
            merge_into(diff.differences, std::move(*root));
        }
    }
}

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

// By impact; then what a rule knows to be bad, by its severity; then in the order of the catalogue.
void rank(std::vector<Difference>& differences, const std::vector<Finding>& findings)
{
    const auto order = [&](const Difference& difference) {
        int worst = 0;
        for (const std::size_t index : difference.findings) {
            worst = std::max(worst, static_cast<int>(findings[index].severity));
        }
        const std::vector<FactSpec>& all = catalogue();
        const bool listed = !std::less()(difference.spec, &all.front()) && !std::less()(&all.back(), difference.spec);
        const bool whole_device = !listed && difference.spec->impact == Impact::high;
        return std::tuple(difference.impact, !whole_device, -worst, difference.spec->impact,
                          !difference.a || !difference.b, listed ? difference.spec - all.data() : -1);
    };
    std::stable_sort(differences.begin(), differences.end(),
                     [&](const Difference& x, const Difference& y) { return order(x) < order(y); });
    for (Difference& difference : differences) {
        rank(difference.consequences, findings);
    }
}

void add_findings(Diff& diff, const Snapshot& a, const Snapshot& b, const RuleSet& rules, const Pairing& pairing)
{
    const Snapshot undeclared;
    diff.findings = judge_pair(rules, a, b, undeclared, partner_ports(pairing.devices)).findings;
    diff.pair_findings = diff.findings.size();
    for (const Snapshot* node : {&a, &b}) {
        for (Finding& finding : judge_host(rules, *node, undeclared).findings) {
            diff.findings.push_back(std::move(finding));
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

} // namespace

bool is_ignored(const std::vector<Path>& ignore, const Path& name)
{
    return std::any_of(ignore.begin(), ignore.end(), [&](const Path& pattern) {
        for (std::size_t length = 1; length <= name.size(); ++length) {
            if (matches_pattern(pattern, std::span(name).first(length))) {
                return true;
            }
        }
        return false;
    });
}

Difference to_difference(const Change& change)
{
    const Path& path = change.path();
    return {
        .spec = change.spec,
        .key = join({path.begin() + static_cast<std::ptrdiff_t>(std::min(change.scope.depth, path.size())), path.end()},
                    "."),
        .subjects = {change.scope.subject},
        .facts = {{format_path(change.path_a), format_path(change.path_b)}},
        .a = change.a,
        .b = change.b,
        .impact = change.spec->impact};
}

Diff diff_nodes(const Snapshot& a, const Snapshot& b, const RuleSet& rules, const std::vector<Path>& ignore)
{
    Pairing pairing{pair_devices(a, b), pair_adapters(a, b), {}};
    pairing.netdevs = pair_netdevs(a, b, pairing.devices);
    Walk walk = walk_snapshots(a, b, pairing);
    find_causes(walk.changes, a, b);

    Diff diff{.nodes = {a.label, b.label}, .not_compared = std::move(walk.not_compared), .equal = walk.equal};
    for (NotCompared& unread : unread_on_both(a, b, pairing)) {
        diff.not_compared.push_back(std::move(unread));
    }
    fold(diff, walk.changes, ignore);
    add_notes(diff, walk.others, pairing, ignore);
    add_findings(diff, a, b, rules, pairing);
    drop_ignored_findings(diff, ignore);
    attach_findings(diff);
    rank(diff.differences, diff.findings);

    for (const Snapshot* node : {&a, &b}) {
        for (const std::string& problem : node->incomplete()) {
            diff.incomplete.push_back(node->label + ": " + problem);
        }
    }
    if (walk.compared == 0) {
        diff.incomplete.emplace_back("no setting is known on both sides, so there is nothing to compare");
    }
    diff.verdict = verdict_of(diff);
    return diff;
}

std::string_view name_of(Diff::Verdict verdict)
{
    constexpr std::array names{"same", "different", "incomplete"};
    return names.at(static_cast<std::size_t>(verdict));
}

} // namespace ra
