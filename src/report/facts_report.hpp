#pragma once

#include "facts/catalogue.hpp"
#include "report/terminal.hpp"

#include <string>
#include <vector>

namespace ra {

std::string facts_text(const std::vector<const FactSpec*>& specs, const Terminal& terminal);
std::string facts_json(const std::vector<const FactSpec*>& specs);

} // namespace ra
