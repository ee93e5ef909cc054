#include "tulle/io/checkpoint.h"

#include <functional>
#include <optional>
#include <ranges>
#include <string>
#include <string_view>
#include <vector>

#include "tulle/core/check.h"
#include "tulle/core/error.h"
#include "tulle/io/internal/checkpoint_guard.h"
#include "tulle/io/internal/errors.h"
#include "tulle/io/internal/training_state.h"

namespace tulle::io {
namespace {

using internal::refuse;
using Path = std::filesystem::path;

constexpr std::string_view kReserved = "tulle.";
constexpr const char* kVersionKey = "tulle.checkpoint";
constexpr const char* kVersion = "1";

Metadata user_metadata(const Path& path, Metadata metadata) {
  const auto version = metadata.find(kVersionKey);
  if (version == metadata.end())
    refuse("{}: this is not a Tulle checkpoint; read_safetensors gives its tensors", path.string());
  if (version->second != kVersion) {
    refuse("{}: the checkpoint has format {:?}, and this Tulle reads up to {}", path.string(),
           version->second, kVersion);
  }
  std::erase_if(metadata, [](const auto& item) { return item.first.starts_with(kReserved); });
  return metadata;
}

bool holds_checkpoint(const Path& path) {
  try {
    return read_safetensors_metadata(path).contains(kVersionKey);
  } catch (const Error&) {
    return false;
  }
}

}  // namespace

void detail::save_checkpoint(const Path& path, const NamedTensors& state, const Training& training,
                             const Metadata& metadata) {
  const Call call("save_checkpoint");
  const auto check_name = [](const std::string& name) {
    require(!name.starts_with(kReserved), "the name {:?} is reserved", name);
  };
  for (const auto& [key, text] : metadata) check_name(key);
  for (const auto& [name, tensor] : state) check_name(name);
  Safetensors file = internal::training_state(state, training);
  file.tensors.insert_range(file.tensors.begin(), state);
  file.metadata.insert_range(metadata);
  file.metadata[kVersionKey] = kVersion;
  internal::write_guarded(
      path, [&] { return holds_checkpoint(path); },
      [&] { write_safetensors(path, file.tensors, file.metadata); });
}

Metadata detail::load_checkpoint(const Path& path, const NamedTensors& state,
                                 const Training* training) {
  // Before the read, so that a file that replaces this one meanwhile does not count as seen.
  const auto version = internal::FileVersion::of(path);
  Safetensors file = read_safetensors(path);
  Metadata metadata = user_metadata(path, file.metadata);
  const auto is_of_model = [](const NamedTensor& x) { return !x.name.starts_with(kReserved); };
  const auto of_model =
      file.tensors | std::views::filter(is_of_model) | std::ranges::to<NamedTensors>();
  std::erase_if(file.tensors, is_of_model);
  internal::within(path.string(), [&] {
    // A model that does not fit is the likelier mistake, so it is named first.
    const std::vector<Tensor> values = nn::detail::fitted_values(state, of_model);
    const auto resume = training ? internal::plan_resumption(file, state, *training) : [] {};
    for (const auto& [slot, value] : std::views::zip(state, values)) slot.tensor.rebind(value);
    resume();
  });
  if (version) internal::note_checkpoint(path, *version);
  return metadata;
}

void claim_checkpoint(const Path& path) { internal::claim_path(path); }

Metadata read_checkpoint_metadata(const Path& path) {
  return user_metadata(path, read_safetensors_metadata(path));
}

}  // namespace tulle::io
