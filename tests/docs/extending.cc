#include "tests/docs/page.h"
#include "tulle/backends/map.h"

using namespace tulle;
using namespace tulle::internal;
using namespace tulle::test;

TEST_F(Page, Extending) {
  // The page's code.
  EXPECT_EQ(Sin::chain(ones({}), zeros({}), {}).item<double>(), 1);
}
