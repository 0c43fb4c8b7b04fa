#include "facts/redaction.hpp"

#include <algorithm>
#include <cctype>

namespace ra {
namespace {

// Facts that are made of addresses without being identities.
bool is_addressing(const FactSpec& spec)
{
    return is_one_of(spec.pattern, "netdev.*.subnets netdev.*.routing netdev.*.policy netdev.*.static_neighbours "
                                   "device.*.port.*.subnet_prefix");
}

// Text that an administrator wrote, in which anything may stand.
bool is_free_text(const FactSpec* spec)
{
    return spec == nullptr || spec->type == Type::parameter || contains(spec->pattern, "_at") ||
           spec->pattern.ends_with("_library") || spec->pattern.ends_with("_error");
}

bool is_name_character(char c)
{
    return std::isalnum(static_cast<unsigned char>(c)) != 0;
}

std::string replace_word(std::string_view text, std::string_view word, const std::string& by)
{
    const std::string lowered = lower(text);
    std::string result;
    std::size_t done = 0;
    for (auto at = lowered.find(word); at != std::string::npos && !word.empty();
         at = lowered.find(word, at + word.size())) {
        const std::size_t end = at + word.size();
        if ((at == 0 || !is_name_character(text[at - 1])) && (end == text.size() || !is_name_character(text[end]))) {
            result.append(text.substr(done, at - done)).append(by);
            done = end;
        }
    }
    return result.append(text.substr(done));
}

class Redactor {
public:
    Redactor(const Snapshot& snapshot, const Pseudonyms& pseudonyms)
        : pseudonyms_(pseudonyms), host_(lower(snapshot.root().get("host.name").text()))
    {
    }

    Path path(Path segments) const
    {
        for (std::string& segment : segments) {
            segment = pseudonyms_.in_interface_name(segment);
        }
        return segments;
    }

    Value value(const FactSpec* spec, const Value& real) const
    {
        if (const Value::List* list = real.list()) {
            Value::List items;
            for (const Value& item : *list) {
                items.push_back(value(spec, item));
            }
            return items;
        }
        return real.text() != nullptr ? text(spec, pseudonyms_.in_interface_name(*real.text())) : real;
    }

private:
    std::string text(const FactSpec* spec, const std::string& real) const
    {
        const std::string_view pattern = spec != nullptr ? std::string_view(spec->pattern) : "";
        if (pattern == "host.name") {
            return pseudonyms_.host(real);
        }
        if (pattern == "limits.login.user") {
            return real == "root" ? real : pseudonyms_.word("user", real);
        }
        // These may name other hosts, disks and sites in ways that cannot be recognised.
        if (is_one_of(pattern, "host.cmdline host.boot_id device.*.description")) {
            return pseudonyms_.word("text", real);
        }
        if (pattern.ends_with(".subnet_prefix")) {
            return pseudonyms_.in_text(real + ":0000:0000:0000:0000", false).substr(0, real.size());
        }
        if (spec != nullptr && (spec->kind == Class::identity || is_addressing(*spec))) {
            return pseudonyms_.in_text(real, !pattern.ends_with(".addresses"));
        }
        if (!is_free_text(spec)) {
            return real;
        }
        std::string free = pseudonyms_.in_text(real, true);
        for (const std::string& name : {host_, host_.substr(0, host_.find('.'))}) {
            free = replace_word(free, name, pseudonyms_.host(name));
        }
        if (const std::size_t dot = host_.find('.'); dot != std::string::npos) {
            const std::string whole = pseudonyms_.host(host_);
            free = replace_word(free, host_.substr(dot + 1), whole.substr(whole.find('.') + 1));
        }
        return free;
    }

    const Pseudonyms& pseudonyms_;
    std::string host_;
};

// Calls `visit` for each value, and for each empty table, which says that a device or a port exists.
template <typename Visit>
void each_end(const FactNode& node, const Visit& visit)
{
    if (node.children.empty() && node.parent != nullptr) {
        visit(node);
    }
    for (const FactNode* child : node.children) {
        each_end(*child, visit);
    }
}

void make_table(Snapshot& snapshot, const Path& path)
{
    const FactNode* node = snapshot.root().node();
    for (const std::string& segment : path) {
        node = &snapshot.make_child(*node, segment);
    }
}

} // namespace

Snapshot redact(const Snapshot& snapshot, const Pseudonyms& pseudonyms)
{
    const Redactor redactor(snapshot, pseudonyms);
    Snapshot copy;
    copy.meta = snapshot.meta.value_or(Meta{});
    // Redacting twice gives stand-ins that neither key gives alone.
    const std::string_view earlier = redaction_key(snapshot);
    copy.meta->redacted = earlier.empty() ? pseudonyms.key_id() : pseudonyms.word("key", earlier);
    if (!snapshot.meta) {
        copy.set_unread({"**"}, Reason::not_in_input);
    }
    each_end(*snapshot.root().node(), [&](const FactNode& node) {
        if (!node.value) {
            make_table(copy, redactor.path(node.path()));
        } else if (node.spec() == nullptr || !node.spec()->has(derived)) {
            copy.set(redactor.path(node.path()), redactor.value(node.spec(), *node.value));
        }
    });
    for (const auto& [pattern, reason] : snapshot.unread().patterns()) {
        copy.set_unread(redactor.path(pattern), reason);
    }
    return copy;
}

std::string_view redaction_key(const Snapshot& snapshot)
{
    return snapshot.meta ? std::string_view(snapshot.meta->redacted) : "";
}

bool depends_on_key(const FactNode& fact)
{
    const FactSpec* spec = fact.spec();
    if (spec != nullptr && (spec->kind == Class::identity || is_addressing(*spec))) {
        return true;
    }
    if (!is_free_text(spec) || fact.value->number()) {
        return false;
    }
    static const Pseudonyms any("");
    const std::string text = to_text(*fact.value);
    return contains(text, "host-") || contains(text, "domain-") ||
           any.in_text(any.in_interface_name(text), false) != text;
}

Snapshot without_identities(const Snapshot& snapshot)
{
    Snapshot copy;
    copy.meta = snapshot.meta;
    copy.label = snapshot.label;
    for (const auto& [pattern, reason] : snapshot.unread().patterns()) {
        copy.set_unread(pattern, reason);
    }
    each_end(*snapshot.root().node(), [&](const FactNode& node) {
        if (!node.value) {
            make_table(copy, node.path());
        } else if (depends_on_key(node)) {
            make_table(copy, node.parent->path());
            copy.set_unread(node.path(), Reason::not_in_input);
        } else {
            copy.set(node.path(), *node.value);
        }
    });
    return copy;
}

} // namespace ra
