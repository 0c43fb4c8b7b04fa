#include "facts/recorder.hpp"

namespace ra {

Path Recorder::below(std::string_view key) const
{
    Path path = place_;
    if (!key.empty()) {
        for (const std::string_view segment : split(key, '.')) {
            path.emplace_back(segment);
        }
    }
    return path;
}

Recorder Recorder::at(std::string_view name) const
{
    Recorder next = *this;
    next.place_.emplace_back(name);
    return next;
}

void Recorder::set(std::string_view key, Value value) const
{
    sink_->set(below(key), std::move(value));
}

void Recorder::unread(std::string_view pattern, Reason reason) const
{
    sink_->set_unread(below(pattern), reason);
}

void Recorder::failed(std::string_view pattern, int error) const
{
    if (const Reason reason = reason_for(error); reason != Reason::absent) {
        unread(pattern, reason);
    }
}

} // namespace ra
