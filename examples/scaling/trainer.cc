#include "examples/scaling/trainer.h"

#include <fmt/format.h>
#include <sys/resource.h>

#include <chrono>
#include <cmath>
#include <cstdio>
#include <numeric>

namespace examples {

using namespace tulle;

Trainer::Trainer(distributed::World world, const std::vector<Tensor>& parameters,
                 std::filesystem::path checkpoint, std::string run)
    : world_(std::move(world)),
      adam_(parameters, {.lr = 0.01, .weight_decay = 5e-4}),
      checkpoint_(std::move(checkpoint)),
      run_(std::move(run)) {
  if (!checkpoint_.empty() && world_.rank() == 0) io::claim_checkpoint(checkpoint_);
  if (!checkpoint_.empty() && std::filesystem::exists(checkpoint_)) {
    auto saved = io::resume_from_checkpoint(checkpoint_, parameters, {.optimizers = {&adam_}});
    if (!saved.contains("epochs") || !saved.contains("loss"))
      throw Error(checkpoint_.string() + ": another program wrote this checkpoint");
    if (saved["run"] != run_)
      throw Error(fmt::format("{}: it is of another run: {}", checkpoint_.string(), saved["run"]));
    epochs_done_ = std::stoll(saved["epochs"]);
    loss_ = std::stod(saved["loss"]);
    if (world_.rank() == 0) fmt::print("resumed after epoch {}\n", epochs_done_);
  }
  // This fails if some machine cannot see the checkpoint.
  world_.agree(fmt::format("the start of epoch {}", epochs_done_ + 1));
  distributed::broadcast_parameters(world_, parameters);
}

void Trainer::step(const std::function<Tensor()>& logits, const Tensor& labels) {
  const auto start = std::chrono::steady_clock::now();
  Tape tape;
  const Tensor loss =
      distributed::mean_over_ranks(world_, cross_entropy(logits(), labels), labels.numel());
  adam_.step(distributed::sum_gradients(world_, tape.gradients(loss, adam_.parameters())));
  step_losses_.push_back(loss.item<double>());
  step_seconds_ += std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  ++steps_;
}

void Trainer::train(int64_t epochs, const std::function<void(int64_t)>& epoch) {
  const distributed::Traffic before = world_.traffic();
  while (epochs_done_ < epochs) {
    step_losses_.clear();
    epoch(epochs_done_++);
    loss_ = std::reduce(step_losses_.begin(), step_losses_.end()) /
            static_cast<double>(step_losses_.size());
    if (!std::isfinite(loss_))
      throw Error(
          fmt::format("the loss is not finite in epoch {}; are all the features?", epochs_done_));
    if (world_.rank() != 0) continue;
    // No progress bar: mpirun gives each rank a terminal, even when its own output is a log.
    fmt::print("epoch {}/{}  loss {:.3f}\n", epochs_done_, epochs, loss_);
    std::fflush(stdout);
    if (checkpoint_.empty()) continue;
    io::save_checkpoint(
        checkpoint_, adam_.parameters(), {.optimizers = {&adam_}},
        {{"run", run_}, {"epochs", fmt::to_string(epochs_done_)}, {"loss", fmt::to_string(loss_)}});
  }
  if (steps_ > 0) report(before);
}

void Trainer::report(const distributed::Traffic& before) const {
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  const distributed::Traffic now = world_.traffic();
  const std::vector<int64_t> own = {usage.ru_maxrss / 1024, (now.sent - before.sent) / steps_,
                                    (now.summed - before.summed) / steps_};
  const auto all = world_.gather(tensor<int64_t>({3}, own)).to_vector<int64_t>();
  if (world_.rank() != 0) return;
  for (int64_t rank = 0; rank < world_.size(); ++rank) {
    fmt::print("rank {}: peak memory {} MiB; in a step, {} bytes sent and {} summed\n", rank,
               all[3 * rank], all[3 * rank + 1], all[3 * rank + 2]);
  }
  fmt::print("training: {:.2f} s for {} steps\n", step_seconds_, steps_);
}

}  // namespace examples
