#pragma once

#include <optional>
#include <utility>

namespace ra {

struct Errno {
    int code;
};

// A value, or the errno that kept it from being read.
template <typename T>
class Result {
public:
    Result(T value) : value_(std::move(value)) {}
    Result(Errno error) : error_(error.code) {}

    explicit operator bool() const { return value_.has_value(); }
    const T& operator*() const& { return *value_; }
    T& operator*() & { return *value_; }
    T operator*() && { return std::move(*value_); }
    const T* operator->() const { return &*value_; }
    T value_or(T fallback) const& { return value_.value_or(std::move(fallback)); }
    T value_or(T fallback) && { return std::move(value_).value_or(std::move(fallback)); }
    // 0 when there is a value.
    int error() const { return error_; }

private:
    std::optional<T> value_;
    int error_ = 0;
};

} // namespace ra
