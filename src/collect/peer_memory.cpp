// Whether nvidia_peermem is meant to load at boot and, when it did not, whether the kernel has what it needs.

#include "collect/kernel_options.hpp"
#include "collect/sources.hpp"

#include <fmt/core.h>

namespace ra {
namespace {

constexpr std::size_t most_symbol_bytes = 64 << 20;

std::optional<std::string> find_request(const std::vector<ConfigFile>& files)
{
    for (const ConfigFile& file : files) {
        int number = 0;
        for (const std::string_view line : split_lines(file.text)) {
            ++number;
            if (const auto words = split_words(line); !words.empty() && kernel_name(words[0]) == "nvidia_peermem") {
                return fmt::format("{}:{}", file.path, number);
            }
        }
    }
    return std::nullopt;
}

} // namespace

void collect_peer_memory_request(const Host& host, const Recorder& out)
{
    const Recorder stack = out.at("stack");
    const auto files =
        read_configs(host.root, "/etc/modules",
                     "/etc/modules-load.d /run/modules-load.d /usr/local/lib/modules-load.d /usr/lib/modules-load.d");
    if (!files || sees_container(host)) {
        stack.unread("peer_memory_*", files ? Reason::denied : reason_for(files.error()));
        return;
    }
    const auto place = find_request(*files);
    if (!place) {
        record_unread(stack, "peer_memory_*", has_whole_etc(host) ? Reason::absent : Reason::not_in_input);
        return;
    }
    stack.set("peer_memory_requested_at", *place);
    // The kernel takes a tenth of a second to list its symbols, which a working host is spared.
    if (host.known.at("module").get("nvidia_peermem.loaded").is_true()) {
        stack.set("peer_memory_api", true);
    } else if (const auto symbols = host.root.read("/proc/kallsyms", most_symbol_bytes)) {
        stack.set("peer_memory_api", contains(*symbols, " ib_register_peer_memory_client"));
    } else {
        const Reason reason = reason_unread(host, symbols.error());
        stack.unread("peer_memory_api", reason == Reason::absent ? Reason::unsupported : reason);
    }
}

} // namespace ra
