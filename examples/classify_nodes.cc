// Classifies a graph's nodes, from a folder of matrices or from your own tables.

#include <fmt/format.h>
#include <tulle/tulle.h>
#include <unistd.h>

#include <chrono>
#include <cmath>

#include "examples/common/program.h"
#include "examples/common/progress.h"
#include "examples/nodes/classifier.h"
#include "examples/nodes/outputs.h"

using namespace tulle;
using namespace examples;
namespace fs = std::filesystem;

namespace {

struct Flags {
  Source source;
  std::string model = "gcn";
  int64_t epochs = 0;
  int64_t patience = 100;
  bool weights_classes = false;
  bool scores = false;
  fs::path checkpoint;
  fs::path predictions;
  fs::path report;
};

// The model in training, and its copy from the epoch with the lowest validation loss.
struct Models {
  explicit Models(const Run& run)
      : latest(run.model, run.schema.features, std::ssize(run.schema.classes)),
        best(run.model, run.schema.features, std::ssize(run.schema.classes)) {}

  Classifier latest;
  Classifier best;
  TULLE_MODULE(latest, best)
};

// Before the training, so that none of it is lost, and no input is written over.
void check_outputs(const Flags& flags) {
  std::vector<fs::path> taken = {flags.source.edges, flags.source.nodes};
  if (fs::is_directory(flags.source.folder)) {
    for (const fs::path& file : fs::directory_iterator(flags.source.folder)) {
      if (file.extension() == ".mtx" || file.extension() == ".gz" || file.extension() == ".txt")
        taken.push_back(file);
    }
  }
  for (const fs::path& output : {flags.checkpoint, flags.predictions, flags.report}) {
    if (output.empty()) continue;
    const fs::path full = fs::weakly_canonical(fs::absolute(output));
    for (const fs::path& other : taken) {
      if (!other.empty() && fs::weakly_canonical(fs::absolute(other)) == full)
        throw Error(output.string() + " is named twice, or is an input");
    }
    const bool is_only_read = flags.scores && output == flags.checkpoint;
    if (!is_only_read &&
        (fs::is_directory(full) || access(full.parent_path().c_str(), W_OK) != 0)) {
      throw Error(output.string() +
                  ": cannot be written: it must be a file in a folder that you can write to");
    }
    taken.push_back(output);
  }
}

// Inversely as their share of the training nodes.
Tensor class_weights(const NodeDataset& data) {
  const Tensor& labels = data.train.labels;
  const Tensor counts = index_add(zeros({data.classes}, DType::f32, labels.device()), 0, labels,
                                  ones(labels.shape(), DType::f32, labels.device()));
  return 1 / clamp(counts, 1, INFINITY);
}

void train(const Models& models, const NodeDataset& data, Run& run, const Flags& flags) {
  const Classifier& model = models.latest;
  optim::Adam adam = model.make_optimizer();
  const bool keeps = !flags.checkpoint.empty();
  if (keeps) io::claim_checkpoint(flags.checkpoint);
  if (keeps && fs::exists(flags.checkpoint)) {
    const Run saved = Run::from(io::read_checkpoint_metadata(flags.checkpoint));
    run.check_continues(saved);
    run = Run::from(io::resume_from_checkpoint(flags.checkpoint, models, {{&adam}}));
    fmt::print("resuming after epoch {}\n", run.epochs());
  }
  if (keeps) defer_interrupts();

  const Tensor graph = model.prepare(data.adjacency);
  const Tensor weights = run.weights_classes ? class_weights(data) : Tensor();
  CapturedStep step(graph.device(), [&] {
    Tape tape;
    Tensor loss = data.train.loss(model(graph, data.features, Mode::train), weights);
    adam.step(tape.gradients(loss, adam.parameters()));
    return loss;
  });

  const int64_t epochs = flags.epochs > 0 ? flags.epochs : model.default_epochs();
  const auto is_done = [&] {
    return run.epochs() >= epochs || run.epochs() - run.best_epoch() >= flags.patience;
  };
  auto last_save = std::chrono::steady_clock::now();
  Progress progress("epoch", epochs);
  while (!is_done()) {
    const auto loss = step().item<float>();
    const Tensor logits = model(graph, data.features, Mode::infer);
    const auto validation_loss = data.validation.loss(logits, weights).item<float>();
    if (!std::isfinite(loss + validation_loss))
      throw Error(fmt::format("the loss is not finite in epoch {}", run.epochs() + 1));
    run.losses.push_back(loss);
    run.validation_losses.push_back(validation_loss);
    run.validation_accuracies.push_back(static_cast<float>(data.validation.accuracy(logits)));
    if (run.best_epoch() == run.epochs()) nn::copy_values(model, models.best);
    progress.show(run.epochs(),
                  fmt::format("loss {:.3f}  validation loss {:.3f}", loss, validation_loss));

    const bool stops = is_interrupted();
    const auto now = std::chrono::steady_clock::now();
    if (keeps &&
        (stops || is_done() || run.epochs() == 1 || now - last_save > std::chrono::seconds(5))) {
      io::save_checkpoint(flags.checkpoint, models, {{&adam}}, run.metadata());
      last_save = std::chrono::steady_clock::now();
    }
    if (stops)
      throw Interrupted(
          fmt::format("saved after epoch {}; the same command goes on from there", run.epochs()));
  }
}

void classify(const Flags& flags, Device device) {
  check_outputs(flags);
  if (flags.scores && flags.checkpoint.empty()) throw Error("--score needs a --checkpoint");
  Run run = flags.scores ? Run::from(io::read_checkpoint_metadata(flags.checkpoint)) : Run();
  const Task task =
      flags.scores ? Task::for_scoring(flags.source, run.schema) : Task::for_training(flags.source);
  if (!flags.scores)
    run = {flags.model, flags.weights_classes, default_generator().seed(), task.fingerprint(),
           task.schema};
  const NodeDataset data = task.data.to(device);
  fmt::print("{} nodes, {} edges, {} features, {} classes\n", data.adjacency.size(0),
             data.adjacency.nnz(), run.schema.features, run.schema.classes.size());

  const Models models = Models(run).to(device);
  if (flags.scores) {
    io::load_checkpoint(flags.checkpoint, models);
  } else {
    train(models, data, run, flags);
  }
  fmt::print("using epoch {} of {}\n", run.best_epoch(), run.epochs());

  // The test nodes are looked at once, after every choice has been made.
  const Tensor logits =
      models.best(models.best.prepare(data.adjacency), data.features, Mode::infer);
  const Confusion confusion(data.test, logits);
  if (!flags.predictions.empty()) io::write_bytes(flags.predictions, predictions_csv(task, logits));
  if (!flags.report.empty()) io::write_bytes(flags.report, report_html(run, confusion));
  if (data.test.nodes.numel() == 0) return;
  confusion.print(run.schema.classes);
  fmt::print("test accuracy: {:.3f}\n", confusion.accuracy());
}

}  // namespace

int main(int argc, char** argv) {
  Flags flags;
  Program program("Trains a graph network to classify nodes. Without files, a graph is generated.");
  program.flag("--model", flags.model, "The kind of layer", {"gcn", "gat", "sage"});
  program.flag("--epochs", flags.epochs,
               "The most epochs. Without it: 400 for gat, and otherwise 200");
  program.flag("--patience", flags.patience,
               "Stop after this many epochs with no lower validation loss");
  program.flag("--weight-classes", flags.weights_classes,
               "Give rare classes as much weight as common ones");
  program.flag("--checkpoint", flags.checkpoint,
               "Resume from this file. Save to it every few seconds, on Ctrl-C and at the end");
  program.flag("--score", flags.scores,
               "Do not train: apply the checkpoint's model to the given graph");
  program.flag("--predictions", flags.predictions,
               "Write each node's class and probabilities as CSV");
  program.flag("--report", flags.report,
               "Write the learning curves and the confusion matrix as HTML");
  flags.source.add_flags(program);
  return program.run(argc, argv, [&](Device device) { classify(flags, device); });
}
