#include "import/inputs.hpp"

#include "base/encoding.hpp"
#include "base/error.hpp"
#include "base/files.hpp"
#include "import/format.hpp"
#include "import/paste.hpp"

namespace ra {

std::vector<ImportedHost> import_inputs(std::vector<Input> inputs)
{
    Merge merge;
    for (Input& input : inputs) {
        const std::string text = normalise_text(input.bytes ? *input.bytes : read_input(input.path, largest_text));
        for (HostText& host : read_paste(text, input.path)) {
            for (Block& block : host.blocks) {
                read_block(block, merge);
            }
        }
    }
    std::vector<ImportedHost> hosts;
    hosts.push_back({"", merge.finish()});
    if (hosts[0].imported.recognised.empty()) {
        fail("nothing was recognised");
    }
    return hosts;
}

} // namespace ra
