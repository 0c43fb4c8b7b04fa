#include "base/root.hpp"

#include "base/descriptor.hpp"
#include "base/files.hpp"

#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <climits>
#include <memory>

namespace ra {

Result<std::string> Root::resolve(const std::string& path) const
{
    constexpr int most_links = 40;
    std::string done;
    std::string rest = path;
    for (int links = 0; !rest.empty();) {
        const auto slash = rest.find('/');
        const std::string part = rest.substr(0, slash);
        rest.erase(0, slash == std::string::npos ? slash : slash + 1);
        if (part.empty() || part == ".") {
            continue;
        }
        if (part == "..") {
            done.resize(done.empty() ? 0 : done.rfind('/'));
            continue;
        }
        const auto target = link_at(done + "/" + part);
        if (target.error() == EINVAL) {
            done += "/" + part;
        } else if (!target) {
            return Errno{target.error()};
        } else if (++links > most_links) {
            return Errno{ELOOP};
        } else {
            rest.insert(0, *target + "/");
            done.resize(target->starts_with('/') ? 0 : done.size());
        }
    }
    return done.empty() ? "/" : done;
}

Result<std::string> Root::locate(const std::string& path) const
{
    return follows_links() ? path : resolve(path);
}

Result<std::string> Root::read(const std::string& path, std::size_t limit) const
{
    const auto place = locate(path);
    return place ? read_at(*place, limit) : place;
}

Result<std::string> Root::read_value(const std::string& path) const
{
    const auto text = read(path);
    return text ? std::string(trim(*text)) : text;
}

Result<std::int64_t> Root::read_integer(const std::string& path) const
{
    const auto text = read_value(path);
    if (const auto number = text ? parse_integer(*text) : std::nullopt) {
        return *number;
    }
    return Errno{text ? EBADMSG : text.error()};
}

Result<Strings> Root::list(const std::string& path) const
{
    const auto place = locate(path);
    Result<Strings> names = place ? list_at(*place) : Errno{place.error()};
    if (names) {
        std::sort((*names).begin(), (*names).end(), natural_less);
    }
    return names;
}

Result<FileStatus> Root::status(const std::string& path) const
{
    const auto place = locate(path);
    return place ? status_at(*place) : Errno{place.error()};
}

Result<std::string> Root::read_link(const std::string& path) const
{
    const auto folder = locate(std::string(parent_path(path)));
    return folder ? link_at((*folder == "/" ? "" : *folder) + "/" + std::string(base_name(path))) : folder;
}

FolderRoot::FolderRoot(std::string folder) : folder_(std::move(folder))
{
    folder_.erase(folder_.find_last_not_of('/') + 1);
}

Result<std::string> FolderRoot::real_path(const std::string& path) const
{
    const auto place = resolve(path);
    return place ? folder_ + *place : place;
}

Result<std::string> FolderRoot::read_at(const std::string& path, std::size_t limit) const
{
    const std::string place = folder_ + path;
    if (!folder_.empty()) {
        // A device node in a captured tree leads to the running host, and opening one can have effects.
        struct stat status{};
        if (::stat(place.c_str(), &status) == 0 && (S_ISCHR(status.st_mode) || S_ISBLK(status.st_mode))) {
            return path == "/dev/null" ? Result<std::string>("") : Errno{ENXIO};
        }
    }
    const Descriptor file(::open(place.c_str(), O_RDONLY | O_NOCTTY | O_CLOEXEC));
    return file ? read_all(file.get(), limit) : Errno{errno};
}

Result<Strings> FolderRoot::list_at(const std::string& path) const
{
    const std::unique_ptr<DIR, int (*)(DIR*)> folder(::opendir((folder_ + path).c_str()), ::closedir);
    if (!folder) {
        return Errno{errno};
    }
    Strings names;
    for (errno = 0; const dirent* entry = ::readdir(folder.get()); errno = 0) {
        if (const std::string_view name = entry->d_name; name != "." && name != "..") {
            names.emplace_back(name);
        }
    }
    return errno == 0 ? Result<Strings>(std::move(names)) : Errno{errno};
}

Result<FileStatus> FolderRoot::status_at(const std::string& path) const
{
    struct stat status{};
    if (::stat((folder_ + path).c_str(), &status) != 0) {
        return Errno{errno};
    }
    return FileStatus{status.st_mode, status.st_uid, status.st_gid};
}

Result<std::string> FolderRoot::link_at(const std::string& path) const
{
    std::array<char, PATH_MAX> target;
    const ssize_t length = ::readlink((folder_ + path).c_str(), target.data(), target.size());
    if (length < 0) {
        return Errno{errno};
    }
    return std::string(target.data(), static_cast<std::size_t>(length));
}

} // namespace ra
