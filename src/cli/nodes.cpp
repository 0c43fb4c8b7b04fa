#include "cli/nodes.hpp"

#include "base/encoding.hpp"
#include "base/error.hpp"
#include "base/files.hpp"
#include "collect/accounts.hpp"
#include "collect/runner.hpp"
#include "derive/derive.hpp"
#include "facts/snapshot_file.hpp"

#include <algorithm>

namespace ra {
namespace {

constexpr std::string_view extension = ".toml";

std::string file_of(const std::string& node, const Arguments& arguments)
{
    if (node == "-" || contains(node, "/")) {
        return node;
    }
    const std::string folder = arguments.has("--dir") ? arguments.value("--dir") + "/" : "";
    const std::string named = folder + node + std::string(extension);
    for (const std::string& candidate : {named, folder + node, node}) {
        if (path_exists(candidate)) {
            return candidate;
        }
    }
    return node.ends_with(extension) ? folder + node : named;
}

bool may_match_catalogue(std::span<const std::string> pattern, const CatalogueNode& node)
{
    if (pattern.empty() || (pattern[0] == "**" && may_match_catalogue(pattern.subspan(1), node))) {
        return true;
    }
    return std::any_of(node.children.begin(), node.children.end(), [&](const auto& child) {
        return (child.first == "*" || matches_glob(pattern[0], child.first)) &&
               may_match_catalogue(pattern.subspan(pattern[0] == "**" ? 0 : 1), child.second);
    });
}

Snapshot read_node(const std::string& path)
{
    Strings warnings;
    Snapshot snapshot = parse_snapshot(normalise_text(read_input(path, largest_document)),
                                       path == "-" ? "standard input" : path, warnings);
    for (const std::string& warning : warnings) {
        tell("warning: " + warning);
    }
    if (path != "-") {
        std::string_view name = base_name(path);
        name.remove_suffix(name.ends_with(extension) ? extension.size() : 0);
        snapshot.label = name;
    }
    return snapshot;
}

} // namespace

std::vector<Option> host_options()
{
    return {
        {"--root", "DIR", "Read a captured file tree, and nothing from the running host"},
        {"--host-root", "DIR", "In a container: read the host's files from DIR; netlink and verbs stay live"},
        {"--exclude-device", "GLOB", "Read nothing from RDMA devices of this name", "", true},
        {"--user", "NAME", "Work out the login limits of this user"},
        {"--timeout", "SECONDS", "Give up on reads that hang after this long (default 10)"},
    };
}

Option dir_option()
{
    return {"--dir", "DIR", "Look for NAME.toml in DIR (default: the current folder)"};
}

Option ignore_option()
{
    return {"--ignore", "GLOB", "Leave out the facts that match, and those below them", "", true};
}

std::vector<Path> ignored_patterns(const Arguments& arguments)
{
    std::vector<Path> patterns;
    for (const std::string& text : arguments.values("--ignore")) {
        const Path pattern = patterns.emplace_back(to_path(text));
        if (!may_match_catalogue(pattern, catalogue_tree())) {
            const std::string hint = suggest_fact(pattern);
            tell(fmt::format("warning: --ignore {} matches no fact{}", text,
                             hint.empty() ? "; use whole names, such as **.mtu, from rdma-audit facts" : hint));
        }
    }
    return patterns;
}

Snapshot snapshot_host(const Arguments& arguments)
{
    if (arguments.has("--root") && arguments.has("--host-root")) {
        fail("give either --root or --host-root, not both");
    }
    CollectOptions options{.excluded_devices = arguments.values("--exclude-device"), .user = arguments.value("--user")};
    options.timeout_seconds = arguments.seconds("--timeout").value_or(options.timeout_seconds);
    if (options.timeout_seconds <= 0) {
        fail("--timeout must be more than 0");
    }
    std::string folder = "/";
    for (const auto& [option, source] : {std::pair{"--root", CollectOptions::Source::tree},
                                         std::pair{"--host-root", CollectOptions::Source::host_root}}) {
        if (arguments.has(option)) {
            folder = arguments.value(option);
            options.source = source;
            const FolderRoot tree(folder);
            if (const auto names = tree.list("/"); !names) {
                fail("{} {}: {}", option, folder, error_text(names.error()));
            }
            if (!tree.exists("/sys") && !tree.exists("/proc") && !tree.exists("/etc")) {
                fail("{} {}: there is no sys, proc or etc in it; give the folder that stands for /", option, folder);
            }
        }
    }
    const FolderRoot root(folder);
    check_user(root, options);
    return take_snapshot(root, options);
}

Snapshot load_node(const std::string& node, const Arguments& arguments)
{
    Snapshot snapshot = node == "localhost" ? snapshot_host(arguments) : read_node(file_of(node, arguments));
    if (snapshot.label.empty()) {
        snapshot.label = snapshot.root().get("host.name").text();
    }
    if (snapshot.label.empty()) {
        snapshot.label = node == "-" ? "stdin" : (arguments.has("--root") ? arguments.value("--root") : node);
    }
    derive_facts(snapshot);
    return snapshot;
}

Strings expand_nodes(const Strings& nodes)
{
    Strings expanded;
    for (const std::string& node : nodes) {
        if (node == "localhost" || !is_folder(node)) {
            expanded.push_back(node);
            continue;
        }
        const auto names = FolderRoot(node).list("/");
        if (!names) {
            fail("{}: {}", node, error_text(names.error()));
        }
        const std::size_t before = expanded.size();
        for (const std::string& name : *names) {
            if (name.ends_with(extension) && !name.starts_with('.')) {
                expanded.push_back(node + (node.ends_with('/') ? "" : "/") + name);
            }
        }
        if (expanded.size() == before) {
            fail("{}: this folder holds no snapshot (NAME.toml)", node);
        }
    }
    return expanded;
}

} // namespace ra
