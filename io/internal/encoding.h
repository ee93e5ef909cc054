#pragma once

#include <string>

namespace tulle::io::internal {

/// Gives whether all of `bytes` was in that encoding, as iconv names it. `text` gets what came
/// before a fault.
bool convert_to_utf8(std::string& bytes, const std::string& encoding, std::string& text);

}  // namespace tulle::io::internal
