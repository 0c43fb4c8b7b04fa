#pragma once

#include <string>
#include <string_view>

namespace ra::logs {

// Undoes, piece by piece, what saving and pasting do to a log: UTF-16, CR, colour codes, HTML, mail quoting,
// quoted-printable, and typographic spaces and quotes. The only white space that is left is ' ' and '\n'.
class Cleaner {
public:
    // Appends to `out`. The end of the input is held back until more comes, or `last` is set.
    void feed(std::string_view bytes, bool last, std::string& out);

private:
    enum class Encoding { undecided, bytes, utf16_little, utf16_big };

    void decode(std::string_view bytes, bool last);
    // Takes the special character that `rest` starts with, and what belongs to it; returns how many bytes that was.
    std::size_t special(std::string_view rest, std::string& out);

    Encoding encoding_ = Encoding::undecided;
    std::string undecoded_;
    std::string held_;
    bool quoted_printable_ = false;
};

} // namespace ra::logs
