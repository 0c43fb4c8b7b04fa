#include "judge/hearing.hpp"

#include "base/error.hpp"

#include <algorithm>

namespace ra {
namespace {

using lang::Place;

bool is_under(const FactNode* node, const FactNode* table)
{
    while (node != nullptr && node != table) {
        node = node->parent;
    }
    return node != nullptr;
}

// Whether a device or a port has the netdev above or below it.
bool carries(const FactNode& owner, const FactNode& netdev)
{
    if (const FactNode* ports = owner.child("port")) {
        return std::any_of(ports->children.begin(), ports->children.end(),
                           [&](const FactNode* port) { return carries(*port, netdev); });
    }
    const FactNode* names = owner.child("netdevs");
    const Value::List* list = names != nullptr && names->value ? names->value->list() : nullptr;
    return list != nullptr && std::find(list->begin(), list->end(), Value(netdev.name)) != list->end();
}

// Whether findings about the two can have one cause. Modules and services bear on the whole host.
bool related(Each each, Place place, Each other_each, Place other)
{
    const auto host_wide = [](Each kind) { return kind == Each::module || kind == Each::service; };
    if (each != other_each && (host_wide(each) || host_wide(other_each))) {
        return true;
    }
    return is_under(place.node, other.node) || is_under(other.node, place.node) ||
           (each == Each::netdev && carries(*other.node, *place.node)) ||
           (other_each == Each::netdev && carries(*place.node, *other.node));
}

} // namespace

Hearing::Hearing(const Rulebook& book, const Snapshot& a, const Snapshot* b, const Snapshot& declarations)
    : book_(book), places_(a, b, declarations), node_(b != nullptr ? a.label + " and " + b->label : a.label)
{
}

Hearing::Answer Hearing::answer(const Rule& rule, Subjects subjects)
{
    evaluator_.start(rule.program, subjects);
    const lang::Datum applies = rule.applies ? evaluator_.evaluate(rule.applies->tree()) : lang::make_boolean(true);
    Answer result{.doubt = applies.doubt, .applies = is_true(applies)};
    if (!result.applies && !applies.unknown()) {
        return result;
    }
    for (const auto& [severity, condition] : rule.conditions) {
        const lang::Datum value = evaluator_.evaluate(condition.tree());
        const bool holds = is_true(value);
        const bool too_partial = holds && !rule.on_partial_input && places_.partial();
        if (holds && result.applies && !too_partial) {
            result.fired = severity;
            break;
        }
        if (holds || value.unknown()) {
            const lang::Doubt* doubt = value.doubt;
            if (too_partial) {
                const Place whole = places_.below(places_.root(subjects[0].side), "**");
                doubt = places_.arena.keep(lang::Doubt{whole, Reason::not_in_input});
            }
            result.open = result.open.value_or(severity);
            result.doubt = merge(places_.arena, result.doubt, doubt);
        }
        if (holds) {
            break;
        }
    }
    return result;
}

std::string Hearing::subject_name(const Rule& rule, Subjects subjects) const
{
    const std::string first = label_of(subjects[0]);
    return rule.each == Each::pair && !rule.between_hosts ? first + " and " + label_of(subjects[1]) : first;
}

Finding Hearing::describe(const Rule& rule, Subjects subjects, Severity severity)
{
    evaluator_.severity = severity;
    Finding finding{
        rule.id,     severity, node_, subject_name(rule, subjects), evaluator_.render(rule.message.tree(), false),
        rule.symptom};
    finding.evidence = places_.evidence();
    finding.fix = evaluator_.render(rule.fix.tree(), true);
    finding.concerns = rule.concerns;
    return finding;
}

void Hearing::leave_open(const Rule& rule, Subjects subjects, const Answer& answer)
{
    open_.push_back({&rule,
                     subjects,
                     {rule.id, *answer.open, node_, subject_name(rule, subjects), places_.unknown_facts(answer.doubt),
                      answer.applies}});
}

// A subject gets one finding: the worst over both ways round, and over its physical netdevs.
void Hearing::judge(const Rule& rule, Subjects subjects)
try {
    std::optional<Finding> worst;
    Answer open;
    bool answered = false;
    for (int way = 0; way < (rule.either_way ? 2 : 1); ++way) {
        auto& [first, second] = evaluator_.phys = {};
        for (; first.index < first.among; ++first.index) {
            for (second.index = 0; second.index < second.among; ++second.index) {
                const Answer next = answer(rule, way == 0 ? subjects : Subjects{subjects[1], subjects[0]});
                answered = answered || next.applies;
                if (next.fired && (!worst || *next.fired > worst->severity)) {
                    worst = describe(rule, subjects, *next.fired);
                }
                if (std::pair(next.open, next.applies) > std::pair(open.open, open.applies)) {
                    open = next;
                }
            }
        }
    }
    if (open.open && (!worst || *open.open > worst->severity)) {
        leave_open(rule, subjects, open);
    }
    evaluated_ += worst || (answered && !open.open) ? 1 : 0;
    if (worst) {
        findings_.push_back({&rule, subjects, std::move(*worst)});
    }
} catch (const Error& error) {
    fail("{}: the rule {} cannot be judged on {}: {}", rule.position, rule.id, node_, error.what());
}

void Hearing::judge_unseen(const Rule& rule, Place subject, const lang::Doubt* doubt)
{
    evaluator_.phys = {};
    const Answer guess = answer(rule, {subject, subject});
    if (const auto severity = std::max(guess.fired, guess.open)) {
        leave_open(rule, {subject, subject}, {.open = severity, .doubt = doubt});
    }
}

// Never to a milder finding, which would turn a failure into a pass.
bool Hearing::gives_way(const Rule& rule, Subjects subjects, Severity severity) const
{
    return std::any_of(rule.unless.begin(), rule.unless.end(), [&](std::size_t index) {
        return std::any_of(findings_.begin(), findings_.end(), [&](const Entry<Finding>& cause) {
            return cause.rule == &book_.rules[index] && cause.result.severity >= severity &&
                   related(rule.each, subjects[0], cause.rule->each, cause.subjects[0]) &&
                   related(rule.each, subjects[1], cause.rule->each, cause.subjects[1]);
        });
    });
}

Judgement Hearing::finish()
{
    Judgement judgement{.evaluated = evaluated_};
    for (const Severity severity : {Severity::error, Severity::warning, Severity::advice}) {
        for (const auto& [rule, subjects, finding] : findings_) {
            if (finding.severity == severity && !gives_way(*rule, subjects, severity)) {
                judgement.findings.push_back(finding);
            }
        }
    }
    for (auto& [rule, subjects, open] : open_) {
        if (!gives_way(*rule, subjects, open.severity)) {
            judgement.not_evaluated.push_back(std::move(open));
        }
    }
    return judgement;
}

} // namespace ra
