#include "base/files.hpp"
#include "cli/command.hpp"
#include "facts/snapshot_file.hpp"
#include "import/inputs.hpp"

#include <fmt/core.h>

namespace ra {
namespace {

Exit run(const Arguments& arguments)
{
    std::vector<Input> inputs;
    for (const std::string& path : arguments.operands) {
        inputs.push_back({path, std::nullopt});
    }
    for (const ImportedHost& host : import_inputs(std::move(inputs))) {
        for (const Origin& part : host.imported.recognised) {
            tell(fmt::format("{}:{}-{}: read {}", part.input, part.first_line, part.last_line, part.format));
        }
        for (const Origin& part : host.imported.passed_over) {
            tell(fmt::format("{}:{}-{}: passed over {}", part.input, part.first_line, part.last_line, part.format));
        }
        for (const std::string& warning : host.imported.warnings) {
            tell("warning: " + warning);
        }
        write_output(arguments.value("--output"), format_snapshot(host.imported.snapshot));
    }
    return Exit::ok;
}

} // namespace

Command import_command()
{
    return {"import",
            "Make a snapshot from sos reports and pasted output",
            {"INPUT", "A file of tool output, an archive, a snapshot, or - for standard input", 1, -1},
            {output_option()},
            run,
            {"rdma-audit import ticket.txt -o node1.toml"}};
}

} // namespace ra
