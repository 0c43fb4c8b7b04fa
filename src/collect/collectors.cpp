#include "collect/collector.hpp"

#include <fnmatch.h>

#include <algorithm>

namespace ra {

bool Host::excludes(const std::string& device) const
{
    return std::any_of(options.excluded_devices.begin(), options.excluded_devices.end(),
                       [&](const std::string& glob) { return ::fnmatch(glob.c_str(), device.c_str(), 0) == 0; });
}

std::vector<View> Host::devices() const
{
    std::vector<View> all = known.at("device").children();
    std::erase_if(all, [](const View& device) { return device.get("excluded").is_true(); });
    return all;
}

// Each is defined in the file of its topic.
// clang-format off

// The host and its software

// Devices, from files
void collect_devices(const Host& host, const Recorder& out);

// Netlink, ethtool and verbs

std::span<const Collector> collectors()
{
    static const std::vector<Collector> table{
        // The host and its software

        // Devices, from files
        {"devices", collect_devices, "",
         "device.* device.*.board_id device.*.driver device.*.firmware device.*.role device.*.model "
         "device.*.hardware_revision device.*.node_type device.*.*_guid device.*.description device.*.uverbs.* "
         "device.*.representor_ports device.*.pci.address device.*.pci.*_id device.*.pci.driver device.*.pci.physfn "
         "device.*.port.* device.*.port.*.link_layer device.*.port.*.representor device.*.port.*.netdev "
         "device.*.port.*.guid device.*.port.*.subnet_prefix device.*.port.*.gid.**"},

        // Netlink, ethtool and verbs

    };
    return table;
}
// clang-format on

} // namespace ra
