// Tables that are more than one set of nodes with an id each: two sides, triples, bare features.

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <string>

#include "tests/io/tables.h"
#include "tests/support/fixtures.h"

namespace tulle::test {
namespace {

// The rows' ids, the columns' ids, and every cell.
std::string sides(const std::string& text, const io::EdgeListOptions& options = {}) {
  const io::EdgeList list = edge_list(text, options);
  if (!list.interactions.defined()) return "one set";
  return fmt::format("{} {} {}", fmt::join(list.source_ids, "|"), fmt::join(list.target_ids, "|"),
                     numbers(to_dense(list.interactions)));
}

TEST(TwoSides, AListThatSaysSoIsNeverMerged) {
  for (const std::string& text : Strings{
           "% bip posweighted\n% 3 2 2\n2 1 3\n1 2 4.5\n1 1 2\n",
           "%bip multiweighted\n2 1\t3 1200000000\n1 2\t4.5 1200000001\n1 1\t2 1200000002\n",
           "# Bipartite graph\n2,1,3\n1,2,4.5\n1,1,2\n",
           "2::1::3::990000000\n1::2::4.5::990000001\n1::1::2::990000002\n",
           "user::item::rating\n2::1::3\n1::2::4.5\n1::1::2\n",
           "userId,movieId,rating,timestamp\n2,1,3,9\n1,2,4.5,9\n1,1,2,9\n",
           "buyer_id,product_id,rating\n2,1,3\n1,2,4.5\n1,1,2\n",
           "src_user,dst_item,rating\n2,1,3\n1,2,4.5\n1,1,2\n",
           "reader,ad,rating\n2,1,3\n1,2,4.5\n1,1,2\n",
           "User-ID;ISBN;Book-Rating\n2;1;3\n1;2;4,5\n1;1;2\n",
           "review_id,stars,user_id,user_name,business_id\na,3,2,x,1\nb,4.5,1,y,2\nc,2,1,y,1\n",
           "user_id:token\titem_id:token\trating:float\n2\t1\t3\n1\t2\t4.5\n1\t1\t2\n",
           "# customers products weight\n2 1 3\n1 2 4.5\n1 1 2\n",
           ":START_ID(Fan),weight:float,:END_ID(Band)\n2,3,1\n1,4.5,2\n1,2,1\n",
       }) {
    SCOPED_TRACE(text);
    EXPECT_NO_THROW(EXPECT_EQ(sides(text), "1|2 1|2 [2, 4.5, 3, 0]"));
    EXPECT_ERROR(sides(text, {.ids = Strings{"1", "2"}}), "the list has two sides");
    EXPECT_NO_THROW(EXPECT_EQ(edges(text, {.two_sided = false}), "1>1:2 2>1:3 1>2:4.5"));
  }
}

TEST(EdgeList, AColumnThatMayNotHoldNodesIsNotTakenOnAGuess) {
  EXPECT_ERROR(edges("drug,target\n1,1\n1,2\n"), "may be one node or two");
  EXPECT_ERROR(edges("id,a,b\n1,x,y\n2,y,z\n"), "or number the edges");
  EXPECT_EQ(edge_list("user,link,friend\na,likes,b\nb,likes,c\nc,likes,a\n").ids,
            (Strings{"a", "b", "c"}));
}

TEST(TwoSides, TheGraphHasTheSourcesFirst) {
  const io::EdgeList list =
      edge_list("7 7 2\n8 7 3\n7 8 4\n9 8 5\n", {.two_sided = true}, io::Direction::undirected);
  EXPECT_EQ(list.ids, (Strings{"7", "8", "9", "7", "8"}));
  EXPECT_EQ(describe(list.interactions), "csr f32 [3, 2]");
  EXPECT_EQ(numbers(to_dense(list.interactions)), (Doubles{2, 4, 3, 0, 0, 5}));
  EXPECT_TRUE(near(list.adjacency, nn::bipartite(list.interactions), 0));
  EXPECT_EQ(sides("user,item\n", {.table = {.header = true}}), "  []");
}

TEST(TwoSides, UsersAreTheRowsWhateverTheOrderOfColumns) {
  EXPECT_EQ(sides("item,user\n5,1\n6,1\n"), "1 5|6 [1, 1]");
  EXPECT_EQ(edges("item,user\n5,1\n", {.two_sided = false}), "5>1:1");
}

TEST(EdgeList, ABadFirstCellDoesNotHideAColumnOfNumbers) {
  EXPECT_ERROR(edges("user,item,rating\n1,1,NA\n1,2,4\n"), "\"NA\" in column \"rating\"");
  EXPECT_ERROR(edges("from,to,cost\n1,2,NA\n2,3,4\n"), "\"cost\" may or may not hold weights");
}

TEST(TwoSides, EachSideMayBeGivenOrCounted) {
  EXPECT_EQ(sides("1 1\n2 5\n", {.source_ids = Strings{"2", "0", "1"}}),
            "2|0|1 1|5 [0, 1, 0, 0, 1, 0]");
  EXPECT_ERROR(sides("1 1\n1 5\n", {.target_ids = Strings{"1"}}), "\"5\" is not among the nodes");
  EXPECT_ERROR(sides("1 1\n", {.ids = Strings{"1"}, .two_sided = true}), "not ids");
  EXPECT_EQ(sides("% bip unweighted\n% 1 2 3\n1 3\n"), "1|2 1|2|3 [0, 0, 1, 0, 0, 0]");
  EXPECT_EQ(sides("% bip unweighted\n% 1 2000000000 1\n1 1\n"), "1 1 [1]");
  EXPECT_EQ(edges("user,item\nu1,i1\n", {.ids = Strings{"i1", "u1"}}), "u1>i1:1");
}

TEST(TwoSides, NodesOfOneKindStayOneSet) {
  for (const std::string header :
       {"user,friend", "user_id,other_user_id", "user1,user2", "follower_id,followee_id", "u,v",
        "caller_id,callee_id", ":START_ID(Fan),:END_ID(Fan)", "% sym unweighted"})
    EXPECT_EQ(sides(header + "\n1,2\n2,3\n"), "one set") << header;
  EXPECT_ERROR(sides("user,gadget\n1,2\n2,3\n"), "\"2\" is in both", "two_sided");
  EXPECT_ERROR(sides("donor_id,project_id\n1,1\n"), "\"1\" is in both", "two_sided");
  EXPECT_ERROR(sides("1::2::5\n2::3::4\n"), "\"2\" is in both", "two_sided");
  EXPECT_EQ(sides("user,gadget\n1,2\n"), "1 2 [1]");
}

TEST(EdgeList, DoubleColonsSeparateCellsUnlessTheyAreInNames) {
  EXPECT_EQ(edges("a::b::0.5\nb::New York::2\n"), "a>b:0.5 b>New York:2");
  EXPECT_EQ(edges("std::a,std::b\nstd::b,x::c\n"), "std::a>std::b:1 std::b>x::c:1");
  EXPECT_EQ(edges("1::a 1::b\n1::b 1::c\n"), "1::a>1::b:1 1::b>1::c:1");
  EXPECT_EQ(edges("1->2\n2->3-\n", {.table = {.delimiter = "->"}}), "1>2:1 2>3-:1");
  EXPECT_EQ(nodes("1::Up, Up (2001)::a|b\n2::Down (1999)::c|d\n", {.label = "3", .ignored = {"2"}}),
            "1|2  [] a|b|c|d [0, 1]");
}

TEST(EdgeList, YearsAndDatesAreNotTakenForWeights) {
  for (const std::string time : {"1987", "2021.0", "202103", "20210315", "15032021"}) {
    const std::string text = fmt::format("1 2 0\n2 3 {0}\n3 1 {0}\n", time);
    EXPECT_ERROR(edges(text), "looks like dates or times");
    EXPECT_EQ(edges(text, {.weighted = false}), "3>1:1 1>2:1 2>3:1");
  }
  EXPECT_ERROR(edges("1 2 2021-03-15\n"), "the edge has no weight");
  EXPECT_EQ(edges("1 2 1987\n2 3 4\n3 1 12\n"), "3>1:12 1>2:1987 2>3:4");
  EXPECT_EQ(edges("1 2 1987\n", {.weight = "3"}), "1>2:1987");
}

TEST(Triples, TheRelationIsNeverANode) {
  for (const std::string& text : Strings{
           "ann\tknows\tbob\nbob\thelps\tcy\n",
           "ann bob knows\nbob cy helps\n",
           "ann knows bob .\nbob helps cy .\n",
           "head,relation,tail\nann,knows,bob\nbob,helps,cy\n",
           "Object,Predicate,Subject\nbob,knows,ann\ncy,helps,bob\n",
           "h,r,t\nann,knows,bob\nbob,helps,cy\n",
           "x,rel,y\nann,knows,bob\nbob,helps,cy\n",
           ":START_ID,:END_ID,:TYPE\nann,bob,knows\nbob,cy,helps\n",
           "who:START_ID,note,:IGNORE,whom:END_ID,:TYPE\nann,x,3,bob,knows\nbob,y,4,cy,helps\n",
           "_start,_end,_type\nann,bob,knows\nbob,cy,helps\n",
       }) {
    SCOPED_TRACE(text);
    for (const bool weighted : {true, false})
      EXPECT_NO_THROW(EXPECT_EQ(edges(text, {.weighted = weighted}), "ann>bob:1 bob>cy:1"));
    EXPECT_NO_THROW({
      EXPECT_EQ(edge_list(text).relations, (Strings{"helps", "knows"}));
      EXPECT_EQ(integers(edge_list(text).triples), (Integers{0, 1, 1, 1, 0, 2}));
    });
  }
  EXPECT_EQ(edges("001 _part 002\n003 _kind 004\n"), "001>002:1 003>004:1");
  EXPECT_EQ(edges("x,type,y\n1,in,2\n2,in,3\n"), "1>2:1 2>3:1");
  EXPECT_EQ(edges("1 in 2\n2 in 3\n"), "1>2:1 2>3:1");
  EXPECT_EQ(edges("u1 saw i1\nu2 got i2\n"), "u1>i1:1 u2>i2:1");
  EXPECT_EQ(edges("ann eats figs\nbob eats kale\n"), "ann>figs:1 bob>kale:1");
  EXPECT_EQ(edges("head,relation,tail\n1,7,2\n"), "1>2:1");
  EXPECT_EQ(edges("1 7 2\n", {.relation = "2"}), "1>2:1");
}

TEST(Triples, WhatIsInDoubtNamesTheRelation) {
  std::string numbered;
  for (int i = 0; i < 20; ++i) numbered += fmt::format("{} {} {}\n", i, i % 2, (i + 1) % 20);
  for (const std::string& text :
       Strings{numbered, "ann eats figs\nbob grows figs\nann sells figs\n", "1 figs 3\n2 figs 5\n",
               "x,how,y\nn1,sees,n2\nn2,is,n3\n"}) {
    EXPECT_ERROR(edges(text, {.weighted = false, .table = {.header = text[0] == 'x'}}),
                 "or the relation of a triple");
  }
  EXPECT_EQ(edges("1 figs 3\n2 kale 3\n"), "1>figs:3 2>kale:3");
  EXPECT_ERROR(edges("a is b\nb is c\na has b\n"), "e.csv:3: ", "with another relation");
}

TEST(NodeTable, WithoutIdsTheRowsAreTheNodes) {
  EXPECT_EQ(nodes("1.5,2\n-3,4\n", {}), "0|1 1|2 [1.5, 2, -3, 4]  [-1, -1]");
  EXPECT_EQ(nodes("x;label\n0,5;a\n2;b\n"), "0|1 x [0.5, 2] a|b [0, 1]");
  EXPECT_EQ(nodes("1,5;2,5\n0,5;4,5\n", {}), "0|1 1|2 [1.5, 2.5, 0.5, 4.5]  [-1, -1]");
  EXPECT_ERROR(nodes("1.5,2\ninf,3\n2.5,4\n", {}), "\"inf\" in column \"1\"");
  EXPECT_EQ(nodes("label,x\ncat,1\n"), "0 x [1] cat [0]");
  EXPECT_EQ(nodes("6 1\n6 2\n6 3\n", {}), "0|1|2 1|2 [6, 1, 6, 2, 6, 3]  [-1, -1, -1]");
  EXPECT_EQ(nodes("4 1\n5 2\n", {.features = Strings{"1", "2"}}), "0|1 1|2 [4, 1, 5, 2]  [-1, -1]");
  EXPECT_EQ(nodes("4 1\n5 2\n", {.has_ids = false}), "0|1 1|2 [4, 1, 5, 2]  [-1, -1]");
  EXPECT_EQ(nodes("0.0 7\n1.0 8\n", {}), "0.0|1.0 2 [7, 8]  [-1, -1]");
  EXPECT_EQ(nodes("age,height\n4,1\n5,2\n", {}), "0|1 age|height [4, 1, 5, 2]  [-1, -1]");
  EXPECT_EQ(nodes("0.5 7\n", {.has_ids = true}), "0.5 2 [7]  [-1]");
  EXPECT_ERROR(nodes("3.0 7\n1.0 8\n", {}), "may hold ids or a feature");
  EXPECT_ERROR(nodes("2101.00042 7\n", {}), "may hold ids or a feature");
  EXPECT_ERROR(nodes("4 1\n5 2\n4 3\n", {}), "is on line 1 too", "has_ids");
  EXPECT_ERROR(nodes("x,paper_id\n0.5,7\n1,3\n2,9\n", {}), "\"paper_id\" may hold the ids");
}

TEST(NodeTable, ReadsNeo4jsHeader) {
  const std::string text = "age:int,key:ID(Fan),:IGNORE,:LABEL\n30,f1,x,Fan\n";
  EXPECT_EQ(nodes(text), "f1 age:int [30] Fan [0]");
  EXPECT_EQ(nodes(text, {}), "f1 age:int [30]  [-1]");
  EXPECT_EQ(nodes(text, {.label = "age"}), "f1  [] 30 [0]");
}

}  // namespace
}  // namespace tulle::test
