#pragma once

#include "collect/netlink/attributes.hpp"
#include "facts/recorder.hpp"

#include <span>

// Replies of the devlink family, as the facts of a `devlink` table.
namespace ra::netlink {

// Drivers name the whole image differently, and running and stored compare only under one name: the first of these.
constexpr std::string_view image_names = "fw.version fw fw.bundle_id fw.mgmt";
// What mlx5 answers with when its query of the firmware failed, and bnxt_en for firmware that is in no package.
constexpr std::string_view failed_versions = "0.0.0000 255.255.65535 N/A";

void record_firmware(const Attributes& info, const Recorder& out);
void record_parameter(const Attributes& reply, const Recorder& out);
// All of one function's reporters: a name that each port or queue repeats is recorded once.
void record_health(std::span<const Attributes> replies, const Recorder& out);

} // namespace ra::netlink
