#pragma once

#include <fmt/core.h>

#include <stdexcept>
#include <utility>

namespace ra {

// Bad usage or unreadable input: ends the command with one line on standard error and exit status 2.
class Error : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
};

template <typename... Args>
[[noreturn]] void fail(fmt::format_string<Args...> format, Args&&... args)
{
    throw Error(fmt::format(format, std::forward<Args>(args)...));
}

} // namespace ra
