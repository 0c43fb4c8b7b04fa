#include "collect/port_files.hpp"

namespace ra {

bool PortFiles::applies(std::string_view link_layer, std::string_view keys) const
{
    if (const Fact layer = port.get("link_layer"); layer.unknown()) {
        files.unread(keys, layer.reason);
    }
    return is(link_layer);
}

std::vector<PortFiles> port_files(const Host& host, const Recorder& out)
{
    std::vector<PortFiles> ports;
    for (const View& device : host.devices()) {
        const std::string link = device_folder(device.name());
        const Attributes files{host, host.root.resolve(link).value_or(link), out.at("device").at(device.name())};
        for (const View& port : device.at("port").children()) {
            ports.push_back({device,
                             port,
                             files,
                             {host, files.path("ports/" + port.name()), files.out.at("port").at(port.name())}});
        }
    }
    return ports;
}

} // namespace ra
