#include "collect/sources.hpp"

#include <cerrno>
#include <map>

namespace ra {
namespace {

// KEY=VALUE words in lower case, with those of included files. 0, or the errno of a file that could not be read.
int read_slurm_conf(const Root& root, const std::string& path, std::map<std::string, std::string>& settings,
                    int& files_left)
{
    const auto text = --files_left < 0 ? Errno{ELOOP} : root.read(path);
    if (!text) {
        return text.error();
    }
    for (const std::string_view line : split_lines(*text)) {
        const auto words = split_words(line.substr(0, line.find('#')));
        if (words.size() == 2 && lower(words[0]) == "include") {
            const std::string folder = words[1].starts_with('/') ? "" : std::string(parent_path(path)) + "/";
            if (const int error = read_slurm_conf(root, folder + std::string(words[1]), settings, files_left)) {
                return error;
            }
        }
        for (const std::string_view word : words) {
            if (const auto parts = split_once(word, '=')) {
                settings[lower(parts->first)] = lower(parts->second);
            }
        }
    }
    return 0;
}

void collect_slurm(const Host& host, const Recorder& out)
{
    // The last is the copy that slurmd fetches in a configless cluster.
    for (const char* path : {"/etc/slurm/slurm.conf", "/etc/slurm-llnl/slurm.conf", "/run/slurm/conf/slurm.conf"}) {
        if (reason_for(host.root.status(path).error()) == Reason::absent) {
            continue;
        }
        std::map<std::string, std::string> settings{{"propagateresourcelimits", "all"}};
        int files_left = 64;
        if (const int error = read_slurm_conf(host.root, path, settings, files_left)) {
            const Reason reason = reason_unread(host, error);
            out.unread("propagates_memlock", reason == Reason::absent ? Reason::unsupported : reason);
            return;
        }
        const auto names_memlock = [](const std::string& list) { return list == "all" || contains(list, "memlock"); };
        out.set("propagates_memlock", names_memlock(settings["propagateresourcelimits"]) &&
                                          !names_memlock(settings["propagateresourcelimitsexcept"]));
        return;
    }
    if (sees_container(host) || !has_whole_etc(host)) {
        out.unread("propagates_memlock", sees_container(host) ? Reason::denied : Reason::not_in_input);
    }
}

void collect_logind(const Host& host, const Recorder& out)
{
    const auto files = read_systemd_configs(host.root, "logind.conf");
    if (!files || sees_container(host)) {
        out.unread("remove_ipc", files ? Reason::denied : reason_for(files.error()));
        return;
    }
    // Distributions build logind with different defaults, which the stock file shows as a comment.
    for (const char* key : {"RemoveIPC", "#RemoveIPC"}) {
        if (const Strings values = systemd_assignments(*files, "[Login]", key); !values.empty()) {
            out.set("remove_ipc", is_one_of(lower(values.back()), "yes y true t on 1"));
            return;
        }
    }
    if (!files->empty() || !has_whole_etc(host)) {
        out.unread("remove_ipc", host.live() ? Reason::unsupported : Reason::not_in_input);
    }
}

} // namespace

void collect_job_settings(const Host& host, const Recorder& out)
{
    collect_slurm(host, out.at("limits").at("slurm"));
    collect_logind(host, out.at("limits").at("logind"));
}

} // namespace ra
