// Fits a line to points that are shared among the ranks, none of which has enough by itself.

#include <tulle/distributed/distributed.h>
#include <tulle/tulle.h>

#include <print>

using namespace tulle;

int main() {
  distributed::run([](const distributed::World& world) {
    const Tensor x = full({1, 1}, world.rank() == 0 ? -1 : 1);
    const nn::Linear line(1, 1);
    optim::Sgd sgd(nn::parameters(line), {.lr = 0.2});
    for (int step = 0; step < 50; ++step) {
      Tape tape;
      const Tensor own = mean_squared_error(line(x), 3 * x + 2);
      const Tensor loss = distributed::mean_over_ranks(world, own, 1);
      sgd.step(distributed::sum_gradients(world, tape.gradients(loss, sgd.parameters())));
    }
    const Tensor owners = distributed::partition(world, identity(8));
    if (world.rank() != 0) return;
    std::println("{} ranks of {} nodes: y = {:.3f} x + {:.3f}", world.size(), owners.numel(),
                 line.weight.item<float>(), line.bias.item<float>());
  });
}
