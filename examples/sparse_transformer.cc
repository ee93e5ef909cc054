// Trains a character model with sparse attention, and samples text from it.

#include <fmt/format.h>
#include <tulle/tulle.h>

#include <algorithm>

#include "examples/common/program.h"
#include "examples/common/progress.h"
#include "examples/text/transformer.h"

using namespace tulle;
using examples::Transformer;

namespace {

constexpr int64_t kCharactersInBatch = 2048;

// Sums whose answers can be learned, and whose numbers cannot.
std::string generated_text() {
  const std::array<std::string_view, 9> words = {"zero", "one", "two",   "three", "four",
                                                 "five", "six", "seven", "eight"};
  std::string text;
  for (const int64_t pair : Generator(1).randint(0, 25, {4000}).to_vector<int64_t>()) {
    text += fmt::format("{} and {} make {}.\n", words[pair / 5], words[pair % 5],
                        words[pair / 5 + pair % 5]);
  }
  return text;
}

// The mean loss of each character after the first, from one pass over long stretches.
double nats(const Transformer& model, const std::vector<int64_t>& text, Device device) {
  constexpr int64_t kStretch = 32768;
  const Tensor input = model.encode(text).to(device);
  const Tensor all = tensor({std::ssize(text)}, text).to(device);
  double total = 0;
  for (int64_t first = 0; first + 1 < std::ssize(text); first += kStretch) {
    const int64_t length = std::min(kStretch, std::ssize(text) - 1 - first);
    const Tensor logits = model(Transformer::masks(length, device),
                                unsqueeze(slice(input, 0, first, first + length), 0), Mode::infer);
    total += cross_entropy(logits, slice(all, 0, first + 1, first + 1 + length)).item<double>() *
             static_cast<double>(length);
  }
  return total / static_cast<double>(text.size() - 1);
}

std::string sample(const Transformer& model, const std::string& alphabet,
                   std::vector<int64_t> context, int64_t count, Device device) {
  const std::vector<Tensor> masks = Transformer::masks(std::ssize(context), device);
  std::string text;
  while (std::ssize(text) < count) {
    const Tensor logits =
        slice(model(masks, unsqueeze(model.encode(context), 0).to(device), Mode::infer), 0, -1,
              std::ssize(context));
    // With Gumbel noise added, the largest logit is a draw from the softmax.
    const auto next =
        argmax(logits / 0.8 - log(-log(rand(logits.shape(), DType::f32, device)))).item<int64_t>();
    text += alphabet[next];
    std::shift_left(context.begin(), context.end(), 1);
    context.back() = next;
  }
  return text;
}

void train(const Transformer& model, const std::vector<int64_t>& text, int64_t length,
           int64_t steps, Device device) {
  optim::AdamW adam(nn::parameters(model.blocks, model.last_norm, model.head),
                    {.lr = 4e-3, .beta2 = 0.99, .weight_decay = 0.1});
  adam.add_group({model.table}, {.lr = 4e-3, .beta2 = 0.99, .weight_decay = 0.5});
  adam.set_schedule(optim::warm_up(steps / 20 + 1, optim::linear_decay(steps - steps / 20)));

  const Tensor input = model.encode(text).to(device);
  const Tensor all = tensor({std::ssize(text)}, text).to(device);
  const Tensor along = arange(length, DType::i64, device);
  const std::vector<Tensor> masks = Transformer::masks(length, device);
  const int64_t batch = std::max<int64_t>(1, kCharactersInBatch / length);
  CapturedStep step(device, [&] {
    const Tensor places =
        reshape(randint(0, std::ssize(text) - length, {batch, 1}, device) + along, {-1});
    Tape tape;
    const Tensor logits =
        model(masks, reshape(index_select(input, 0, places), {batch, length, -1}), Mode::train);
    Tensor loss = cross_entropy(logits, index_select(all, 0, places + 1));
    adam.step(optim::clip_norm(tape.gradients(loss, adam.parameters()), 1));
    return loss;
  });

  examples::Progress progress("step", steps);
  for (int64_t done = 1; done <= steps; ++done)
    progress.show(done, fmt::format("loss {:.3f}", step().item<double>()));
}

}  // namespace

int main(int argc, char** argv) {
  std::filesystem::path file;
  int64_t steps = 0;
  int64_t length = 128;
  int64_t sampled = 400;
  examples::Program program(
      "Trains a character model with sparse attention, and tests it on the last tenth of the "
      "text.");
  program.flag("--text", file,
               "A text file, whose bytes are the characters. Without it, one is generated");
  program.flag("--steps", steps, "Batches. Without it: 2500, or 150 on the generated text");
  program.flag("--length", length, "Characters in one training sequence");
  program.flag("--sample", sampled, "Characters to write");
  return program.run(argc, argv, [&](Device device) {
    const std::string bytes = file.empty() ? generated_text() : io::read_bytes(file);
    const int64_t cut = std::ssize(bytes) * 9 / 10;
    if (cut <= std::max<int64_t>(length, 64))
      throw Error(
          fmt::format("the text has {} bytes, too few for --length {}", bytes.size(), length));
    std::string alphabet;
    std::vector<int64_t> text;
    for (const char c : bytes) {
      if (!alphabet.contains(c)) alphabet += c;
      text.push_back(static_cast<int64_t>(alphabet.find(c)));
    }

    const Transformer model = Transformer(std::ssize(alphabet)).to(device);
    train(model, {text.begin(), text.begin() + cut}, length,
          steps > 0 ? steps : (file.empty() ? 150 : 2500), device);
    fmt::print("\n{}\n\n", sample(model, alphabet, {text.begin() + cut - 64, text.begin() + cut},
                                  sampled, device));
    fmt::print("test loss: {:.3f} nats\n",
               nats(model, {text.begin() + cut - 1, text.end()}, device));
  });
}
