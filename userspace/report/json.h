// Appends JSON values to a string, in forms that every strict parser reads without loss.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace isoprof {

// Takes any bytes. The result is valid UTF-8, and safe inside an HTML script element.
void AppendJsonString(std::string& out, std::string_view bytes);
// A string where a double could not hold the value exactly.
void AppendJsonInteger(std::string& out, int64_t value);
// "NaN", "Infinity" and "-Infinity" are strings.
void AppendJsonDouble(std::string& out, double value);

}  // namespace isoprof
