#pragma once

#include <filesystem>
#include <vector>

#include "tulle/io/safetensors.h"
#include "tulle/nn/loss_scaler.h"
#include "tulle/nn/optimizer.h"
#include "tulle/nn/parameters.h"
#include "tulle/ops/random.h"

// Checkpoints are safetensors files. docs/training.md gives the format.
namespace tulle::io {

/// What a run needs besides its model, to go on as if it had not stopped.
struct Training {
  /// Their parameters must all be the model's.
  std::vector<optim::Optimizer*> optimizers = {};
  /// Any besides the default one, which is always included.
  std::vector<Generator*> generators = {};
  std::vector<optim::LossScaler*> scalers = {};
  /// Resumes although options, groups or schedules differ from the saved ones.
  bool allow_other_settings = false;
};

namespace detail {
void save_checkpoint(const std::filesystem::path& path, const NamedTensors& state,
                     const Training& training, const Metadata& metadata);
Metadata load_checkpoint(const std::filesystem::path& path, const NamedTensors& state,
                         const Training* training);
}  // namespace detail

/// A kill or a full disk midway leaves the file that was there. No key of the metadata may start
/// with "tulle.". Throws if another run has claimed the file, or has saved to it since this one
/// began, or last read or wrote it.
template <class Model>
void save_checkpoint(const std::filesystem::path& path, const Model& model,
                     const Training& training = {}, const Metadata& metadata = {}) {
  detail::save_checkpoint(path, nn::state(model), training, metadata);
}

/// Gives a model the file's values and patterns, and returns the metadata. Types and devices stay
/// as they are. On a mismatch or an overflow it names the tensor, and changes nothing.
template <class Model>
Metadata load_checkpoint(const std::filesystem::path& path, const Model& model) {
  return detail::load_checkpoint(path, nn::state(model), nullptr);
}

/// The same, and also restores the optimisers, with their learning rates, the loss scalers and the
/// random state. Other options and the schedules must be those that were saved.
template <class Model>
Metadata resume_from_checkpoint(const std::filesystem::path& path, const Model& model,
                                const Training& training) {
  return detail::load_checkpoint(path, nn::state(model), &training);
}

/// Keeps the file, which need not exist, for this process until it ends, as the first save does.
/// Throws if another has it. Called before training, it refuses a second run before any work.
void claim_checkpoint(const std::filesystem::path& path);

/// The metadata alone, such as the sizes that the model must be built with.
Metadata read_checkpoint_metadata(const std::filesystem::path& path);

}  // namespace tulle::io
