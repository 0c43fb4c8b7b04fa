#include "logs/log_facts.hpp"

#include "logs/record.hpp"

namespace ra::logs {

void record_events(const Log& log, const Recorder& out)
{
    std::map<std::string, std::int64_t> totals;
    std::map<std::pair<std::string, std::string>, std::int64_t> by_address;
    for (const Event& event : log.events) {
        const std::string name = replace_all(event.type->id, "-", "_");
        totals[name] += event.count;
        for (const auto& [device, count] : event.devices) {
            if (!pci_address(device).empty()) {
                by_address[{device, name}] += count;
            }
        }
    }
    for (const auto& [name, count] : totals) {
        out.at("log").set(name, count);
    }
    for (const auto& [key, count] : by_address) {
        out.at("log_by_pci").at(key.first).set(key.second, count);
    }
}

} // namespace ra::logs
