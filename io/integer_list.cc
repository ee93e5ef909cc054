#include "tulle/io/integer_list.h"

#include "tulle/core/error.h"
#include "tulle/io/internal/fields.h"
#include "tulle/io/internal/text_file.h"
#include "tulle/ops/create.h"

namespace tulle::io {

Tensor read_integers(const std::filesystem::path& path, const IntegerRules& rules) {
  internal::TextFile file(path);
  std::vector<int64_t> values;
  while (std::optional<std::string_view> line = file.next_line()) {
    const std::string_view field = internal::take_field(*line);
    if (field.empty() || field[0] == '#' || field[0] == '%') continue;
    try {
      values.push_back(internal::parse_integer(field));
    } catch (const Error& error) {
      file.fail("{}", error.what());
    }
    if (!internal::take_field(*line).empty())
      file.fail("there is more than one number on the line");
    if (values.back() < rules.min || values.back() > rules.max) {
      file.fail("{} is out of range; it must be from {} to {}", values.back(), rules.min,
                rules.max);
    }
    const std::string objection = rules.objection ? rules.objection(values.back()) : "";
    if (!objection.empty()) file.fail("{}", objection);
  }
  return tensor<int64_t>({std::ssize(values)}, values);
}

}  // namespace tulle::io
