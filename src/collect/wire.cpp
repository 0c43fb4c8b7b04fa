#include "collect/wire.hpp"

#include <bit>
#include <cstring>

namespace ra {
namespace {

// Every item is a tag, a 64-bit number, and for text and lists that many bytes or items.
void put(std::string& record, char tag, std::int64_t number)
{
    record += tag;
    record.append(reinterpret_cast<const char*>(&number), sizeof number);
}

void put(std::string& record, const Value& value)
{
    if (const auto* text = value.text()) {
        put(record, 't', std::ssize(*text));
        record += *text;
    } else if (const auto* list = value.list()) {
        put(record, 'l', std::ssize(*list));
        for (const Value& item : *list) {
            put(record, item);
        }
    } else if (const auto flag = value.boolean()) {
        put(record, 'b', *flag ? 1 : 0);
    } else if (const auto whole = value.integer()) {
        put(record, 'i', *whole);
    } else {
        put(record, 'r', std::bit_cast<std::int64_t>(*value.number()));
    }
}

std::optional<Value> take(std::string_view& bytes)
{
    std::int64_t number = 0;
    if (bytes.size() < 1 + sizeof number) {
        return std::nullopt;
    }
    const char tag = bytes[0];
    std::memcpy(&number, &bytes[1], sizeof number);
    bytes.remove_prefix(1 + sizeof number);
    switch (tag) {
    case 't': {
        const std::string_view text = bytes.substr(0, static_cast<std::size_t>(number));
        bytes.remove_prefix(text.size());
        return text;
    }
    case 'l': {
        Value::List list;
        while (std::ssize(list) < number) {
            auto item = take(bytes);
            if (!item) {
                return std::nullopt;
            }
            list.push_back(std::move(*item));
        }
        return list;
    }
    case 'b':
        return number != 0;
    case 'i':
        return number;
    case 'r':
        return std::bit_cast<double>(number);
    default:
        return std::nullopt;
    }
}

// A record is three items: whether the fact has a value, its path, and the value or the reason.
void send(SharedLog& log, bool has_value, const Path& path, const Value& payload)
{
    std::string record;
    put(record, has_value);
    put(record, path);
    put(record, payload);
    log.append(record);
}

} // namespace

void WireSink::set(const Path& path, Value value)
{
    send(log_, true, path, value);
}

void WireSink::set_unread(const Path& pattern, Reason reason)
{
    send(log_, false, pattern, name_of(reason));
}

void replay(std::string_view records, FactSink& sink)
{
    while (const auto has_value = take(records)) {
        const auto segments = take(records);
        auto payload = take(records);
        const Path path = Fact{segments ? &*segments : nullptr}.texts();
        if (path.empty() || !payload) {
            return;
        }
        if (has_value->boolean() == true) {
            sink.set(path, std::move(*payload));
        } else {
            sink.set_unread(path, parse_reason(to_text(*payload)).value_or(Reason::error));
        }
    }
}

} // namespace ra
