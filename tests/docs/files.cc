#include "tests/docs/page.h"

using namespace tulle;
using namespace tulle::test;

TEST_F(Page, Files) {
  io::write_matrix_market("graph.mtx.gz", adjacency);
  write_file("nodes.csv", "id,size,topic\na,1,cats\nb,2,dogs\nc,3,\n");
  write_file("edges.csv", "source,target\na,b\nb,c\n");
  write_file("new.csv", "id,size\nd,4\n");
  write_file("ratings.csv", "user,item,rating\n1,1,4\n2,1,5\n");
  // The page's code.
  EXPECT_TRUE(near(m, adjacency, 0));
  EXPECT_EQ(integers(y), (Integers{0, 1, -1}));
  EXPECT_TRUE(near(weight, edges.adjacency, 0));
  EXPECT_EQ(numbers(column), (Doubles{1, 4}));
  EXPECT_EQ(back.data<float>(), values.data());
}
