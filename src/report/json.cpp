#include "report/json.hpp"

#include "base/encoding.hpp"

#include <nlohmann/json.hpp>

namespace ra {

struct JsonConverter {
    using Native = nlohmann::ordered_json;

    static Native convert(const Value& value)
    {
        if (const auto* text = value.text()) {
            return bytes_to_utf8(*text);
        }
        if (const auto* list = value.list()) {
            Native items = Native::array();
            for (const Value& item : *list) {
                items.push_back(convert(item));
            }
            return items;
        }
        if (const auto flag = value.boolean()) {
            return *flag;
        }
        return value.integer() ? Native(*value.integer()) : Native(*value.number());
    }

    static Native convert(const Json& json)
    {
        if (json.kind_ == Json::Kind::plain) {
            return json.value_ ? convert(*json.value_) : Native();
        }
        Native native = json.kind_ == Json::Kind::array ? Native::array() : Native::object();
        for (std::size_t i = 0; i < json.items_.size(); ++i) {
            if (json.kind_ == Json::Kind::array) {
                native.push_back(convert(json.items_[i]));
            } else {
                native[bytes_to_utf8(json.keys_[i])] = convert(json.items_[i]);
            }
        }
        return native;
    }
};

Json Json::array()
{
    Json json;
    json.kind_ = Kind::array;
    return json;
}

Json Json::object()
{
    Json json;
    json.kind_ = Kind::object;
    return json;
}

Json Json::document()
{
    return object().set("format", 1);
}

Json& Json::add(Json item)
{
    items_.push_back(std::move(item));
    return *this;
}

Json& Json::set(std::string key, Json item)
{
    keys_.push_back(std::move(key));
    return add(std::move(item));
}

std::string Json::text() const
{
    return JsonConverter::convert(*this).dump(2, ' ', true) + "\n";
}

} // namespace ra
