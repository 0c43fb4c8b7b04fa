// dmesg, the journal or syslog: counts of the events in the last boot that it shows.

#include "import/format.hpp"
#include "logs/log_facts.hpp"
#include "logs/record.hpp"
#include "logs/sources.hpp"

namespace ra {
namespace {

bool is_kernel_record(std::string_view line)
{
    const auto stamp = logs::stamp_at(line, 0);
    return (stamp && (line.starts_with('[') || stamp->clock == logs::Stamp::Clock::uptime)) ||
           contains(line, "kernel: ") || contains(line, ":(pid ") || line.starts_with("mlx5_core 0") ||
           line.starts_with("mlx4_core 0") || contains(line, " version of symbol ");
}

} // namespace

void read_dmesg(Block& block, Merge& merge)
{
    const bool asked = block.ran("dmesg");
    std::vector<Line*> records;
    std::string text;
    bool continues = false; // a mail program may have folded the record
    for (Line& line : block.lines) {
        const bool own = !line.taken && !line.text.empty();
        const bool record = own && is_kernel_record(line.text);
        if (record) {
            records.push_back(&line);
        }
        continues = record || (own && (asked || continues));
        text += continues ? line.text + '\n' : "\n";
    }
    if (records.empty()) {
        return;
    }
    const logs::Log log = logs::read_last_boot(text);
    if (log.events.empty() && !asked) {
        return;
    }
    for (Line* line : records) {
        merge.take(*line);
    }
    logs::record_events(log, merge.out());
}

} // namespace ra
