#include "import/paste.hpp"

namespace ra {

Block verbatim_block(std::string_view text, const std::string& input)
{
    Block block{.input = input, .whole = true};
    for (const std::string_view line : split_lines(text)) {
        Line next{.text = std::string(trim(line)), .number = static_cast<unsigned>(block.lines.size() + 1)};
        for (const char c : line.substr(0, line.find_first_not_of(" \t"))) {
            next.indent += c == '\t' ? 8 - next.indent % 8 : 1;
        }
        block.lines.push_back(std::move(next));
    }
    return block;
}

std::vector<HostText> read_paste(std::string_view text, const std::string& input)
{
    HostText all{.blocks = {Block{.input = input}}};
    for (Line& line : verbatim_block(text, input).lines) {
        const std::string padded = line.text + " ";
        const auto end = std::min(padded.find("$ "), padded.find("# "));
        if (end != std::string::npos && (end == 0 ? padded[0] == '$' : contains(padded.substr(0, end), "@"))) {
            Block& last = all.blocks.back();
            last.whole = !last.command.empty() && !last.filtered;
            Block next{.input = input, .filtered = contains(padded, "|")};
            for (const auto word : split_words(split(std::string_view(padded).substr(end + 2), '|')[0])) {
                if (word != "sudo") {
                    next.command.emplace_back(word);
                }
            }
            next.file = next.ran("cat") ? next.command.back() : "";
            all.blocks.push_back(std::move(next));
        } else {
            line.gap = line.text.starts_with("...");
            all.blocks.back().lines.push_back(std::move(line));
        }
    }
    return {all};
}

} // namespace ra
