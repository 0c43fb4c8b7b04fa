// rdma dev, link, resource and system, of iproute2. Each line is a subject and then pairs of a key and a value.

#include "import/format.hpp"
#include "import/rdma_values.hpp"

#include <algorithm>

namespace ra {
namespace {

using Words = std::vector<std::string_view>;

// Empty if the key is not there.
std::string_view value_after(const Words& words, std::string_view key)
{
    const auto found = std::find(words.begin(), words.end(), key);
    return found == words.end() || found + 1 == words.end() ? "" : found[1];
}

// The name in "3: NAME: KEY ...", if KEY is one of `keys`.
std::string indexed_name(const Words& words, std::string_view keys)
{
    if (words.size() < 4 || !is_digit(words[0].front()) || !words[0].ends_with(':') || !words[1].ends_with(':') ||
        !is_one_of(words[2], keys)) {
        return {};
    }
    return std::string(words[1].substr(0, words[1].size() - 1));
}

// The words of a line, and of those after it that start with one of `keys`: -d prints more lines, and mail wraps them.
Words take_entry(Block& block, std::size_t& at, std::string_view keys, Merge& merge)
{
    Words words = split_words(block.lines[at].text);
    merge.take(block.lines[at]);
    while (at + 1 < block.lines.size() && !block.lines[at + 1].taken && !block.filtered) {
        const Words more = split_words(block.lines[at + 1].text);
        if (more.size() < 2 || !is_one_of(more[0], keys)) {
            break;
        }
        merge.take(block.lines[++at]);
        words.insert(words.end(), more.begin(), more.end());
    }
    return words;
}

// Whether the block is all that `rdma OBJECT [show]` printed, with every line understood.
bool lists_all(const Block& block, std::string_view objects)
{
    Strings words = block.command;
    std::erase_if(words, [](const std::string& word) { return word.starts_with('-') || is_one_of(word, "show list"); });
    return block.whole && words.size() == 2 && words[0] == "rdma" && is_one_of(words[1], objects) &&
           std::all_of(block.lines.begin(), block.lines.end(),
                       [](auto& line) { return line.taken || line.text.empty(); });
}

void set_switch(const Recorder& out, std::string_view fact, std::string_view word)
{
    if (is_one_of(word, "on off")) {
        out.set(fact, word == "on");
    }
}

// On a bond in hardware the kernel names one of the members, where a snapshot has the bond.
void record_bond_of(const PortReading& port, const std::string& member, Merge& merge)
{
    merge.vouch_for_netdev(member);
    merge.later([port, member](const Snapshot& known, Merge& later) {
        const View netdev = known.at("netdev").at(member);
        const std::string_view bond = netdev.get("kind").text() == "bond" ? member : netdev.get("master").text();
        if (!bond.empty()) {
            later.fallback()
                .at("device")
                .at(port.device)
                .at("port")
                .at(std::to_string(port.number))
                .set("netdev", bond);
        }
    });
}

void read_link_values(const Words& words, PortReading& port, Merge& merge)
{
    const auto put = [&](const char* fact, const std::optional<Value>& value) {
        if (value) {
            port.facts.emplace(fact, *value);
        }
    };
    put("state", read_port_state(value_after(words, "state")));
    put("phys_state", read_phys_state(value_after(words, "physical_state")));
    put("subnet_prefix", read_guid(value_after(words, "subnet_prefix")));
    for (const char* key : {"lid", "sm_lid", "lmc"}) {
        put(key, read_count(value_after(words, key)));
    }
    // The kernel gives a LID only for InfiniBand.
    const std::string netdev(value_after(words, "netdev"));
    if (port.facts.contains("lid") || !netdev.empty()) {
        port.inferred.emplace("link_layer", port.facts.contains("lid") ? "infiniband" : "ethernet");
    }
    if (!is_device_name(netdev)) {
        return;
    }
    if (is_one_of(port.device.substr(0, port.device.find("bond")), "mlx5_ bnxt_re_")) {
        record_bond_of(port, netdev, merge);
    } else {
        port.inferred.emplace("netdev", netdev);
    }
}

} // namespace

void read_rdma_dev(Block& block, Merge& merge)
{
    bool any = false;
    for (std::size_t at = 0; at < block.lines.size(); ++at) {
        const Line& line = block.lines[at];
        const std::string name =
            !line.taken && contains(line.text, "node_type") ? indexed_name(split_words(line.text), "node_type") : "";
        if (!is_device_name(name)) {
            continue;
        }
        any = true;
        const Words words = take_entry(block, at, "fw node_guid sys_image_guid adaptive-moderation caps:", merge);
        const Recorder device = record_device(merge, name);
        const std::string type = replace_all(value_after(words, "node_type"), "_", "-");
        if (is_one_of(type, find_spec({"device", "*", "node_type"})->words)) {
            device.set("node_type", type);
        }
        if (const auto firmware = read_firmware(value_after(words, "fw"))) {
            device.set("firmware", *firmware);
        }
        for (const char* key : {"node_guid", "sys_image_guid"}) {
            if (const auto guid = read_guid(value_after(words, key))) {
                device.set(key, *guid);
            }
        }
        set_switch(device, "adaptive_moderation", value_after(words, "adaptive-moderation"));
    }
    if (any && lists_all(block, "d dev")) {
        merge.out().unread("device.*", Reason::absent);
    }
}

// "link DEVICE/PORT ...", and before iproute2 5.2 "1/1: DEVICE/PORT: ...".
void read_rdma_link(Block& block, Merge& merge)
{
    std::vector<PortReading> ports;
    std::map<std::string, std::int64_t> counts;
    for (std::size_t at = 0; at < block.lines.size(); ++at) {
        const Line& line = block.lines[at];
        const Words first = !line.taken && contains(line.text, "/") ? split_words(line.text) : Words();
        const bool current = first.size() > 3 && first[0] == "link" && is_one_of(first[2], "state subnet_prefix lid");
        const std::string link = current ? std::string(first[1]) : indexed_name(first, "state subnet_prefix lid");
        const auto parts = split_once(link, '/');
        const auto number = parts && is_device_name(parts->first) ? parse_integer(parts->second) : std::nullopt;
        if (!number) {
            continue;
        }
        PortReading port{.device = std::string(parts->first), .number = *number, .line = line.number};
        const Words words = take_entry(block, at, "sm_lid lmc state physical_state netdev netdev_index caps:", merge);
        record_device(merge, port.device);
        read_link_values(words, port, merge);
        ++counts[port.device];
        ports.push_back(std::move(port));
    }
    if (!ports.empty() && lists_all(block, "l link")) {
        merge.out().unread("device.*", Reason::absent);
    } else {
        counts.clear();
    }
    record_ports(merge, ports, counts);
}

void read_rdma_resource(Block& block, Merge& merge)
{
    for (Line& line : block.lines) {
        const Words words = !line.taken && contains(line.text, ": pd ") ? split_words(line.text) : Words();
        const std::string name = indexed_name(words, "pd");
        if (!is_device_name(name)) {
            continue;
        }
        merge.take(line);
        const Recorder resources = record_device(merge, name).at("resources");
        for (std::size_t i = 2; i + 1 < words.size() && is_device_name(words[i]) && parse_integer(words[i + 1]);
             i += 2) {
            resources.at(words[i]).set("", *parse_integer(words[i + 1]));
        }
    }
}

void read_rdma_system(Block& block, Merge& merge)
{
    for (Line& line : block.lines) {
        const Words words = !line.taken && line.text.starts_with("netns ") ? split_words(line.text) : Words();
        if (words.size() < 2 || !is_one_of(words[1], "shared exclusive") ||
            (words.size() > 2 && !is_one_of(words.back(), "on off"))) {
            continue;
        }
        merge.take(line);
        merge.out().set("stack.netns_mode", words[1]);
        set_switch(merge.out(), "stack.copy_on_fork", value_after(words, "copy-on-fork"));
    }
}

} // namespace ra
