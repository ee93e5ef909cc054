// A program may use all of Tulle's namespace, and still give these names to its own things.

#include <tulle/distributed/distributed.h>
#include <tulle/tulle.h>

using namespace tulle;

// NOLINTNEXTLINE(bugprone-macro-parentheses): the argument names a type.
#define OWN(Name) \
  struct Name {}; \
  static_assert(sizeof(Name) == 1)

OWN(Aggregation);
OWN(Blend);
OWN(Capture);
OWN(Context);
OWN(Edges);
OWN(Fresh);
OWN(FunctionRef);
OWN(Graph);
OWN(Halo);
OWN(IndexArray);
OWN(Partition);
OWN(PlanCache);
OWN(RandomKey);
OWN(Ranking);
OWN(Runtime);
OWN(Scoring);
OWN(Segments);
OWN(Softmax);
OWN(Storage);
OWN(Targets);
OWN(Update);
OWN(UpdateRule);
OWN(autograd);
OWN(context);
OWN(cuda);
OWN(internal);
OWN(packed);
OWN(runtime);
OWN(transfer);
