#include "report/terminal.hpp"

#include "base/display.hpp"

#include <fmt/core.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>

namespace ra {
namespace {

std::string_view environment(const char* name)
{
    const char* value = std::getenv(name);
    return value != nullptr ? value : "";
}

} // namespace

std::string Terminal::paint(Paint how, std::string_view text) const
{
    constexpr std::array codes{"1", "2", "1;31", "33", "32", "36"};
    return colour ? fmt::format("\x1b[{}m{}\x1b[0m", codes.at(static_cast<std::size_t>(how)), text) : std::string(text);
}

std::string Terminal::paragraph(std::string_view lead, std::string_view text) const
{
    const std::size_t indent = text_width(lead);
    const std::string shown = printable(text);
    std::string lines(lead);
    std::size_t column = indent;
    for (const std::string_view word : split_words(shown)) {
        if (column > indent) {
            const bool fits = column + 1 + text_width(word) <= width;
            lines += fits ? " " : "\n" + std::string(indent, ' ');
            column = fits ? column + 1 : indent;
        }
        lines += word;
        column += text_width(word);
    }
    return lines + "\n";
}

bool can_show_progress()
{
    return ::isatty(STDERR_FILENO) != 0 && environment("TERM") != "dumb";
}

Terminal terminal_for(const std::string& output)
{
    Terminal terminal;
    const bool interactive = (output.empty() || output == "-") && ::isatty(STDOUT_FILENO) != 0;
    terminal.colour = interactive && environment("NO_COLOR").empty() && environment("TERM") != "dumb";
    winsize size{};
    std::int64_t columns = parse_integer(environment("COLUMNS")).value_or(0);
    if (columns <= 0 && interactive && ::ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0) {
        columns = size.ws_col;
    }
    if (columns > 0) {
        terminal.width = static_cast<std::size_t>(std::clamp<std::int64_t>(columns, 40, 140));
    }
    return terminal;
}

std::size_t text_width(std::string_view text)
{
    std::size_t width = 0;
    bool in_code = false;
    for (const char c : text) {
        in_code = in_code || c == '\x1b';
        width += !in_code && (c & 0xc0) != 0x80 ? 1 : 0;
        in_code = in_code && c != 'm';
    }
    return width;
}

std::string padded(std::string_view text, std::size_t width)
{
    return std::string(text).append(width - std::min(width, text_width(text)), ' ');
}

Paint paint_for(Impact impact)
{
    constexpr std::array paints{Paint::red, Paint::yellow, Paint::cyan};
    return paints.at(static_cast<std::size_t>(impact));
}

} // namespace ra
