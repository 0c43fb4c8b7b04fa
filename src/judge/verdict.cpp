#include "judge/verdict.hpp"

#include "base/display.hpp"
#include "facts/redaction.hpp"
#include "logs/log_facts.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <map>

namespace ra {
namespace {

template <typename Judged>
std::optional<std::size_t> waiver_for(const Judged& judged, const Snapshot& node, const Policy& policy)
{
    for (std::size_t i = 0; i < policy.waivers.size(); ++i) {
        if (!has_expired(policy.waivers[i], policy.now) && covers(policy.waivers[i], node, judged)) {
            return i;
        }
    }
    return std::nullopt;
}

// The unknown fact, if any, for whose sake this leaves the answer incomplete.
const UnknownFact* blocker(const NotEvaluated& blocked, bool strict)
{
    if (blocked.severity != Severity::error || (!blocked.applies && !strict)) {
        return nullptr;
    }
    const auto found = std::find_if(blocked.unknown.begin(), blocked.unknown.end(), [&](const UnknownFact& fact) {
        return blocked.rule == baseline_rule || fact.reason == Reason::denied || fact.reason == Reason::error ||
               (strict && fact.reason != Reason::unsupported);
    });
    return found != blocked.unknown.end() ? &*found : nullptr;
}

std::string_view advice_for(Reason reason, const Snapshot& node)
{
    if (reason == Reason::error && node.meta && node.meta->source == "import") {
        return "; the inputs contradict each other, or could not be read";
    }
    switch (reason) {
    case Reason::denied:
        return "; take the snapshot as root, outside any container";
    case Reason::not_in_input:
        return "; take a snapshot on the host itself";
    case Reason::error:
    case Reason::timeout:
        return "; look at the kernel log";
    default:
        return "";
    }
}

// One sentence for each reason, apart for the baseline and the rules.
void add_blocked(const Snapshot& node, const Policy& policy, Verdict& verdict)
{
    struct Cause {
        std::set<std::string> rules;
        Strings facts;
    };
    std::map<std::pair<bool, Reason>, Cause> causes;
    for (const NotEvaluated& blocked : verdict.not_evaluated) {
        const UnknownFact* fact = blocker(blocked, policy.strict);
        if (fact == nullptr) {
            continue;
        }
        // Whatever the answer had been, it would have been waived.
        if (const auto waiver = waiver_for(blocked, node, policy)) {
            verdict.waivers_used.push_back(*waiver);
            continue;
        }
        Cause& cause = causes[{blocked.rule != baseline_rule, fact->reason}];
        cause.rules.insert(blocked.rule);
        if (std::find(cause.facts.begin(), cause.facts.end(), fact->fact) == cause.facts.end()) {
            cause.facts.push_back(fact->fact);
        }
    }
    const auto first_of = [](const std::string& first, std::size_t count) {
        return count > 1 ? fmt::format("{} and {} more", first, count - 1) : first;
    };
    for (const auto& [key, cause] : causes) {
        const auto [is_rule, reason] = key;
        const std::string rules =
            (cause.rules.size() > 1 ? "the rules " : "the rule ") + first_of(*cause.rules.begin(), cause.rules.size());
        verdict.incomplete.push_back(fmt::format("{} {} unknown ({}), and needed by {}{}",
                                                 first_of(cause.facts[0], cause.facts.size()),
                                                 cause.facts.size() > 1 ? "are" : "is", name_of(reason),
                                                 is_rule ? rules : "the baseline", advice_for(reason, node)));
    }
}

std::string duration_text(double seconds)
{
    constexpr std::array<std::pair<double, const char*>, 3> units{{{86400, "day"}, {3600, "hour"}, {60, "minute"}}};
    for (const auto& [length, unit] : units) {
        if (seconds >= 2 * length) {
            return counted(static_cast<std::size_t>(seconds / length), unit);
        }
    }
    return counted(static_cast<std::size_t>(seconds), "second");
}

std::string age_problem(const Snapshot& node, double max_age, std::int64_t now)
{
    // The clocks of two hosts are never quite equal.
    constexpr std::int64_t tolerated_skew = 60;
    if (!node.meta || !node.meta->taken) {
        return "the snapshot does not say when it was taken (meta.taken), so --max-age cannot be checked";
    }
    const std::int64_t taken = *node.meta->taken;
    if (taken > now + tolerated_skew) {
        return fmt::format("the snapshot is dated {}, which is in the future; check both clocks", format_time(taken));
    }
    if (const auto age = static_cast<double>(now - taken); age > max_age) {
        return fmt::format("the snapshot is {} old, more than --max-age allows; take a new one", duration_text(age));
    }
    return "";
}

bool has_configuration(const FactNode& node)
{
    if (node.value) {
        return node.spec() != nullptr && (node.spec()->kind == Class::setting || node.spec()->kind == Class::state);
    }
    return std::any_of(node.children.begin(), node.children.end(),
                       [](const FactNode* child) { return has_configuration(*child); });
}

// A host that is known to have no device is a matter for the rules.
std::string emptiness_problem(const Snapshot& node)
{
    const View devices = node.at("device");
    if (!devices.exists() || devices.node()->children.empty()) {
        const Reason reason = devices.others();
        return reason == Reason::absent
                   ? ""
                   : fmt::format("there is nothing to judge: the RDMA devices are unknown ({})", name_of(reason));
    }
    const std::vector<View> all = devices.children();
    const auto is_known = [](const View& device) {
        return !device.get("excluded").is_true() && has_configuration(*device.node());
    };
    if (std::any_of(all.begin(), all.end(), is_known)) {
        return "";
    }
    const auto only_named = [](const View& device) {
        return !device.get("excluded").is_true() && device.get("firmware").reason == Reason::not_in_input;
    };
    return std::any_of(all.begin(), all.end(), only_named)
               ? "there is nothing to judge: the input names RDMA devices, but gives none of their settings"
               : "there is nothing to judge: every RDMA device was excluded or could not be read";
}

// The rule stays below an error where the input may have left a port out. That is no failure, and no pass either.
std::string dead_ports_problem(const Verdict& verdict)
{
    const auto unproven = [](const Finding& finding) {
        return finding.rule == "no-active-port" && finding.severity != Severity::error;
    };
    return std::any_of(verdict.findings.begin(), verdict.findings.end(), unproven)
               ? "none of the ports that the input shows is up, and it may not show them all; "
                 "add the output of `rdma link`, with the prompts before and after it"
               : "";
}

void take(Judgement judgement, const Snapshot& node, const Policy& policy, Verdict& verdict)
{
    for (Finding& finding : judgement.findings) {
        if (const auto waiver = waiver_for(finding, node, policy)) {
            verdict.waived.push_back({std::move(finding), *waiver});
            verdict.waivers_used.push_back(*waiver);
        } else {
            verdict.findings.push_back(std::move(finding));
        }
    }
    std::move(judgement.not_evaluated.begin(), judgement.not_evaluated.end(),
              std::back_inserter(verdict.not_evaluated));
    verdict.evaluated += judgement.evaluated;
}

} // namespace

std::string_view name_of(Outcome outcome)
{
    constexpr std::array names{"pass", "incomplete", "fail"};
    return names.at(static_cast<std::size_t>(outcome));
}

std::string_view name_of(WaiverUse use)
{
    constexpr std::array names{"used", "expired", "unused"};
    return names.at(static_cast<std::size_t>(use));
}

Verdict check_node(const Snapshot& node, const Policy& policy)
{
    Verdict verdict{.node = node.label, .incomplete = node.incomplete()};
    // Among equals, a rule's finding comes first: it knows the cause and the fix.
    take(judge_host(policy.rules, node, policy.baseline.declarations), node, policy, verdict);
    // A baseline speaks of real addresses, which a redacted snapshot no longer has.
    take(redaction_key(node).empty() ? judge_baseline(policy.baseline, node)
                                     : judge_baseline(policy.baseline, without_identities(node)),
         node, policy, verdict);
    std::stable_sort(verdict.findings.begin(), verdict.findings.end(),
                     [](const Finding& a, const Finding& b) { return a.severity > b.severity; });

    Strings& incomplete = verdict.incomplete;
    incomplete.push_back(dead_ports_problem(verdict));
    incomplete.push_back(emptiness_problem(node));
    if (incomplete.back().empty() && verdict.evaluated == 0) {
        incomplete.back() = "there is nothing to judge: no rule or expectation could be evaluated";
    }
    incomplete.push_back(policy.max_age ? age_problem(node, *policy.max_age, policy.now) : "");
    incomplete.insert(incomplete.end(), policy.baseline.incomplete.begin(), policy.baseline.incomplete.end());
    add_blocked(node, policy, verdict);
    std::erase(incomplete, "");
    verdict.logged = logs::recorded_errors(node);

    if (!verdict.findings.empty() && verdict.findings[0].severity >= policy.fail_on) {
        verdict.outcome = Outcome::fail;
    } else if (!incomplete.empty()) {
        verdict.outcome = Outcome::incomplete;
    }
    return verdict;
}

Outcome worst_outcome(std::span<const Verdict> verdicts)
{
    Outcome worst = verdicts.empty() ? Outcome::incomplete : Outcome::pass;
    for (const Verdict& verdict : verdicts) {
        worst = std::max(worst, verdict.outcome);
    }
    return worst;
}

std::vector<WaiverUse> waiver_uses(std::span<const Verdict> verdicts, const Policy& policy)
{
    std::vector<WaiverUse> uses;
    uses.reserve(policy.waivers.size());
    for (const Waiver& waiver : policy.waivers) {
        uses.push_back(has_expired(waiver, policy.now) ? WaiverUse::expired : WaiverUse::unused);
    }
    for (const Verdict& verdict : verdicts) {
        for (const std::size_t waiver : verdict.waivers_used) {
            uses[waiver] = WaiverUse::used;
        }
    }
    return uses;
}

} // namespace ra
