#include "collect/secrets.hpp"
#include "collect/sources.hpp"
#include "facts/meaning.hpp"
#include "facts/recorded_names.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

namespace ra {
namespace {

struct Setting {
    std::string value;
    std::string place;
    bool certain = true; // false where a script chooses or computes the value as it runs
};
using Settings = std::map<std::string, Setting>;

bool steers_rdma(std::string_view name)
{
    return matches_any(recorded::variables, name) && name.find_first_of(" \t*$+") == std::string_view::npos;
}

// The commands on one line of a shell script, each as its words without quotes. Nothing is expanded.
std::vector<Strings> shell_commands(std::string_view line)
{
    std::vector<Strings> commands(1);
    std::string closers; // of the quotes and substitutions that are open
    bool between = true;
    for (std::size_t at = 0; at < line.size(); ++at) {
        const char c = line[at];
        if (closers.empty() && contains(" \t;&|", line.substr(at, 1))) {
            between = true;
            if (c != ' ' && c != '\t') {
                commands.emplace_back();
            }
            continue;
        }
        if (between && c == '#') {
            break;
        }
        if (std::exchange(between, false)) {
            commands.back().emplace_back();
        }
        std::string& word = commands.back().back();
        if (closers.ends_with(c)) {
            closers.pop_back();
            word += c == '"' || c == '\'' ? "" : line.substr(at, 1);
        } else if (closers.empty() && (c == '"' || c == '\'')) {
            closers += c;
        } else if (c == '\\' && !closers.ends_with('\'')) {
            word += line.substr(++at, 1);
        } else {
            closers += !closers.ends_with('\'') && (c == '`' || c == '(') ? (c == '(' ? ")" : "`") : "";
            word += c;
        }
    }
    return commands;
}

// Follows the assignments, exports and unsets of a profile script without running it.
class ProfileReader {
public:
    explicit ProfileReader(Settings& settings) : settings_(settings) {}

    void read(const ConfigFile& file)
    {
        depth_ = 0;
        const auto lines = split_lines(file.text);
        for (std::size_t index = 0; index < lines.size(); ++index) {
            const std::string place = fmt::format("{}:{}", file.path, index + 1);
            std::string line(lines[index]);
            while (line.ends_with('\\') && index + 1 < lines.size()) {
                line.pop_back();
                line += lines[++index];
            }
            for (const Strings& words : shell_commands(line)) {
                run(words, place);
            }
        }
    }

private:
    void run(std::span<const std::string> words, const std::string& place)
    {
        while (!words.empty() &&
               (is_one_of(words[0], "then else do {") || (words[0].ends_with(')') && !contains(words[0], "=")))) {
            words = words.subspan(1);
        }
        if (words.empty()) {
            return;
        }
        depth_ += is_one_of(words[0], "if case") ? 1 : 0;
        depth_ -= is_one_of(words[0], "fi esac") ? 1 : 0;
        const bool exports = words[0] == "export" || (words[0] == "declare" && words.size() > 1 && words[1] == "-x");
        const bool assigns = std::all_of(words.begin(), words.end(), [](const auto& w) { return contains(w, "="); });
        for (const std::string& word : words) {
            const auto parts = split_once(word, '=');
            const std::string name(parts ? parts->first : word);
            if (!steers_rdma(name)) {
                continue;
            }
            if (words[0] == "unset") {
                settings_.erase(name);
                variables_.erase(name);
                exported_.erase(name);
            } else if (exports || assigns) {
                if (parts) {
                    assign(name, parts->second, place);
                }
                if (exports || settings_.contains(name)) {
                    exported_.insert(name);
                }
                if (exported_.contains(name) && variables_.contains(name)) {
                    settings_[name] = variables_[name];
                }
            }
        }
    }

    void assign(const std::string& name, std::string_view value, const std::string& place)
    {
        const auto earlier = variables_.find(name);
        if (const std::string fallback = "${" + name + ":-"; value.starts_with(fallback) && value.ends_with('}')) {
            if (settings_.contains(name)) {
                return;
            }
            value = value.substr(fallback.size(), value.size() - fallback.size() - 1);
        }
        const bool certain =
            depth_ <= 0 || earlier == variables_.end() || (earlier->second.certain && earlier->second.value == value);
        variables_[name] = {std::string(value), place, certain && value.find_first_of("$`") == std::string_view::npos};
    }

    Settings& settings_;
    Settings variables_;
    std::set<std::string> exported_;
    int depth_ = 0;
};

// NAME=VALUE lines. In ucx.conf, a section with any other key ("CPU model=Grace") is for other hardware as well.
void read_assignments(const ConfigFile& file, Settings& settings)
{
    bool in_section = false;
    bool conditional = false;
    int number = 0;
    for (std::string_view line : split_lines(file.text)) {
        ++number;
        line = trim(line);
        if (line.starts_with('[')) {
            in_section = true;
            conditional = false;
        }
        const auto parts = split_once(line.substr(line.starts_with("export ") ? 7 : 0), '=');
        if (!parts || line.starts_with('#') || line.starts_with(';')) {
            continue;
        }
        auto [name, value] = *parts;
        conditional = conditional || (in_section && !steers_rdma(name));
        if (value.starts_with('"') || value.starts_with('\'')) {
            value = value.substr(1, value.find(value[0], 1) - 1);
        } else {
            value = trim(value.substr(0, value.find(" #")));
        }
        if (steers_rdma(name) && !conditional) {
            settings[std::string(name)] = {std::string(value), fmt::format("{}:{}", file.path, number)};
        }
    }
}

} // namespace

void collect_environment(const Host& host, const Recorder& out)
{
    const Root& root = host.root;
    const auto drop_ins = drop_in_paths(
        root, "/etc/environment.d /run/environment.d /usr/local/lib/environment.d /usr/lib/environment.d", ".conf");
    // Weakest first: the libraries let the environment override their files.
    Strings paths{"/etc/nccl.conf", "/etc/rccl.conf", "/etc/ucx/ucx.conf"};
    for (const std::string& path : drop_ins.value_or({})) {
        paths.push_back(path);
    }
    paths.insert(paths.end(), {"/etc/environment", "/etc/profile"});
    for (const std::string& path : drop_in_paths(root, "/etc/profile.d", ".sh").value_or({})) {
        paths.push_back(path);
    }
    // PAM reads /etc/environment as root. The others are read by the user, so a private one reaches no job.
    std::erase_if(paths, [&](const auto& path) { return path != "/etc/environment" && !readable_by_all(root, path); });

    const auto files = read_configs(root, paths);
    if (!files || (files->empty() && !has_whole_etc(host) && !root.exists("/etc/profile.d"))) {
        out.unread("stack.env.*", files ? Reason::not_in_input : reason_for(files.error()));
        out.unread("stack.env_at.*", files ? Reason::not_in_input : reason_for(files.error()));
        return;
    }
    Settings settings;
    ProfileReader profile(settings);
    for (const ConfigFile& file : *files) {
        if (file.path.starts_with("/etc/profile")) {
            profile.read(file);
        } else {
            read_assignments(file, settings);
        }
    }
    for (const auto& [name, setting] : settings) {
        const Recorder variable = out.at("stack").at("env").at(name);
        if (setting.certain) {
            variable.set("", parameter_value(mask_secret(name, setting.value)));
        } else {
            variable.unread("", Reason::unsupported);
        }
        out.at("stack").at("env_at").at(name).set("", setting.place);
    }
}

} // namespace ra
