#include "compare/pairing.hpp"

#include <algorithm>
#include <map>

namespace ra {

void Matcher::round(const Key& key, std::string_view basis, bool even_only)
{
    if (a_.empty() || b_.empty()) {
        return;
    }
    std::map<std::string, std::pair<std::vector<std::size_t>, std::vector<std::size_t>>> groups;
    for (std::size_t i = 0; i < a_.size(); ++i) {
        groups[key(a_[i])].first.push_back(i);
    }
    for (std::size_t i = 0; i < b_.size(); ++i) {
        groups[key(b_[i])].second.push_back(i);
    }
    std::vector<bool> taken_a(a_.size());
    std::vector<bool> taken_b(b_.size());
    for (const auto& [text, sides] : groups) {
        const auto& [left, right] = sides;
        if (text.empty() || (even_only && left.size() != right.size())) {
            continue;
        }
        for (std::size_t i = 0; i < std::min(left.size(), right.size()); ++i) {
            pairs_.push_back({a_[left[i]], b_[right[i]], std::string(basis)});
            taken_a[left[i]] = true;
            taken_b[right[i]] = true;
        }
    }
    const auto drop = [](std::vector<View>& views, const std::vector<bool>& taken) {
        std::vector<View> left;
        for (std::size_t i = 0; i < views.size(); ++i) {
            if (!taken[i]) {
                left.push_back(std::move(views[i]));
            }
        }
        views = std::move(left);
    };
    drop(a_, taken_a);
    drop(b_, taken_b);
}

void Matcher::match(const Key& key, std::string_view basis)
{
    round(key, basis, false);
}

void Matcher::match_even(const Key& key, std::string_view basis)
{
    round(key, basis, true);
}

std::vector<Pair> Matcher::finish()
{
    std::sort(pairs_.begin(), pairs_.end(),
              [](const Pair& x, const Pair& y) { return natural_less(x.a->name(), y.a->name()); });
    for (const View& lone : a_) {
        pairs_.push_back({lone, std::nullopt});
    }
    for (const View& lone : b_) {
        pairs_.push_back({std::nullopt, lone});
    }
    return std::move(pairs_);
}

std::string key_of(const View& place, std::string_view fact)
{
    const Fact found = place.get(fact);
    return found.value != nullptr ? to_text(*found.value) : "";
}

} // namespace ra
