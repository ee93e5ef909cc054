// Edge lists and node tables, as people save them.

#include <string>
#include <string_view>

#include "tests/io/tables.h"
#include "tests/support/fixtures.h"
#include "tulle/io/edge_list.h"
#include "tulle/io/node_table.h"

namespace tulle::test {
namespace {

using io::Direction;
using io::RepeatedEdge;

std::string utf16(std::u16string_view text, bool big_endian) {
  std::string bytes;
  for (const char16_t c : text) {
    for (const int shift : {0, 8})
      bytes += static_cast<char>(c >> (big_endian ? 8 - shift : shift));
  }
  return bytes;
}

TEST(EdgeList, AnEdgeFromSToTIsEntryTS) {
  const io::EdgeList graph = io::read_edge_list(write_file("e.txt", "1000000000000 9\n10 9\n"),
                                                Direction::directed, RepeatedEdge::error);
  EXPECT_EQ(graph.ids, (Strings{"9", "10", "1000000000000"}));
  EXPECT_EQ(describe(graph.adjacency), "csr f32 [3, 3]");
  EXPECT_EQ(numbers(to_dense(graph.adjacency)), (Doubles{0, 1, 1, 0, 0, 0, 0, 0, 0}));
}

TEST(EdgeList, EveryWayOfSavingGivesTheSameGraph) {
  for (const std::string& text : Strings{
           "ann,bob,0.5\nbob,cy,1250\n",
           "ann bob 0.5\nbob cy 1250",
           "  ann \t bob \t 0.5 # first\r\n\r\n% note\n#note\nbob\tcy 1.25e3\r\n",
           "ann bob 0,5\nbob cy 1250,0\n",
           "# Directed graph\n# From\tTo\tWeight\nann\tbob\t0.5\nbob\tcy\t1250\n",
           "\xEF\xBB\xBFsource,target,weight\r\nann,bob,0.5\r\nbob,cy,\"1,250.0\"\r\n\x1A",
           "\"source\", \"target\", \"weight\"\r\"ann\", \"bob\", \"0.5\"\r\"bob\", \"cy\", 1250\r",
           std::string("Who, whom and how much\nExported 4 May, by "
                       "me\n\nsource,target,weight\nann,bob,.5\nbob,cy,+1250\n"),
           "sep=;\nFriends;;;\n;;;\nFrom;To;Weight;\nann;bob;0,5;\nbob;cy;1.250;\n;;;\n;;;\n",
           "ann;bob;0,5\nbob;cy;1\u202F250\n",
           "My friends,,\nwho,whom,weight\nann,bob,0.5\nbob,cy\u00A0,1250\n",
           ",Weight,Target,Type,Source\n0,0.5,bob,x,ann\n1,1250,cy,y,bob\n",
           "#src|dst|weight\nann|bob|0.5\nbob|cy|1250\n",
           "source,target,weight\nann,bob,0.5\n\xEF\xBB\xBFsource,target,weight\nbob,cy,1250\n",
           utf16(u"\uFEFFsource\ttarget\tweight\r\nann\tbob\t0.5\r\nbob\tcy\t1250\r\n", false),
           utf16(u"\uFEFFann,bob,0.5\nbob,cy,1250\n", true),
       }) {
    SCOPED_TRACE(text);
    EXPECT_NO_THROW(EXPECT_EQ(edges(text), "ann>bob:0.5 bob>cy:1250"));
    EXPECT_NO_THROW(
        EXPECT_EQ(edges(text, {.ids = Strings{"ann", "bob", "cy"}}), "ann>bob:0.5 bob>cy:1250"));
  }
}

TEST(EdgeList, IdsAreKeptAsTheyAreWritten) {
  EXPECT_EQ(edges("from,to\r\n\"a, \"\"b\"\"\",\"c\r\nd\"\r\n007,New York\r\n"),
            "a, \"b\">c\nd:1 007>New York:1");
  EXPECT_EQ(edges("id1,id2\n1,2\n"), "1>2:1");
  EXPECT_EQ(edges("u1 i7\nu2 i8\n"), "u1>i7:1 u2>i8:1");
  EXPECT_EQ(edges("from,to\nJos\xE9,\x80\n", {.table = {.encoding = "windows-1252"}}),
            "Jos\u00E9>\u20AC:1");
  EXPECT_EQ(edges("source,target\n"), "");
  for (const std::string text :
       {"from,to,source\na,b,mail\n", "edge_id,u,v\n0,a,b\n", "Unnamed: 0,u,v\n0,a,b\n"})
    EXPECT_EQ(edges(text, {.table = {.header = true}}), "a>b:1") << text;
  EXPECT_ERROR(edges("u,v,weight,source\na,b,1,mail\n"), "only one end");
}

TEST(EdgeList, TheCallerSaysWhatARepeatMeans) {
  const std::string text = "1 2 3\n2 1 5\n1 2 4\n1 1 7\n";
  EXPECT_EQ(edges(text, {}, Direction::directed, RepeatedEdge::sum), "1>1:7 2>1:5 1>2:7");
  EXPECT_EQ(edges(text, {}, Direction::undirected, RepeatedEdge::sum), "1>1:7 2>1:12 1>2:12");
  EXPECT_EQ(edges(text, {}, Direction::undirected, RepeatedEdge::first), "1>1:7 2>1:3 1>2:3");
  EXPECT_EQ(edges(text, {}, Direction::undirected, RepeatedEdge::last), "1>1:7 2>1:4 1>2:4");
  EXPECT_EQ(edges(text, {}, Direction::undirected, RepeatedEdge::max), "1>1:7 2>1:5 1>2:5");
  EXPECT_ERROR(edges(text), "e.csv:3: the edge from \"1\" to \"2\" repeats that of line 1");
  EXPECT_ERROR(edges(text, {}, Direction::undirected), "e.csv:2: ");
  EXPECT_ERROR(
      edges("1 2 3e38\n1 2 3e38\n", {.weight = "3"}, Direction::directed, RepeatedEdge::sum),
      "fit in f32");
}

TEST(EdgeList, AnUnknownEndIsAnErrorWithoutAPolicy) {
  const std::string text = "person,friend\nb,a\nb,x\n";
  io::EdgeListOptions options = {.ids = Strings{"b", "alone", "a"}};
  EXPECT_ERROR(edges(text, options), "e.csv:3: \"x\" is not among the nodes");
  const auto read = [&] {
    return io::read_edge_list(scratch_path("e.csv"), Direction::directed, RepeatedEdge::error,
                              options);
  };
  options.unknown = io::UnknownNode::skip_edge;
  EXPECT_EQ(edges(text, options), "b>a:1");
  EXPECT_EQ(read().skipped, 1);
  options.unknown = io::UnknownNode::add_node;
  options.table.header = true;
  EXPECT_EQ(read().ids, (Strings{"b", "alone", "a", "x"}));
  EXPECT_ERROR(edges(text, {.ids = Strings{"a", "a"}}), "\"a\" is given twice");
}

TEST(EdgeList, WhatIsAmbiguousNamesTheOptionThatSettlesIt) {
  EXPECT_ERROR(edges("cat,dog\nemu,fox\n"), "e.csv:1: ", "header option");
  EXPECT_EQ(edges("cat,dog\nemu,fox\n", {.table = {.header = true}}), "emu>fox:1");
  EXPECT_EQ(edges("cat,dog\nemu,fox\n", {.table = {.header = false}}), "cat>dog:1 emu>fox:1");
  EXPECT_ERROR(edges("1;2;1,250\n"), "e.csv:1: \"1,250\" may be 1250 or 1.25", "decimal_mark");
  EXPECT_EQ(edges("1;2;1,250\n", {.table = {.decimal_mark = ','}}), "1>2:1.25");
  EXPECT_EQ(edges("1;2;1,250\n2;3;0,5\n"), "1>2:1.25 2>3:0.5");
  EXPECT_ERROR(edges("1,2,a;b\n2,3,c;d\n"), "either ';' or ','", "delimiter option");
  EXPECT_EQ(edges("1,2,a;b\n", {.weighted = false, .table = {.delimiter = ',', .header = false}}),
            "1>2:1");
  EXPECT_ERROR(edges("a\tb 5\nb\tc 6\n"), "either '\\t' or ' '");
  EXPECT_EQ(edges("1\t2 5\n"), "1>2:5");
  EXPECT_ERROR(edges("from,to\n#ai,ml\n"), "e.csv:2: ", "comments option");
  EXPECT_EQ(edges("from,to\n#ai,ml\n", {.table = {.comments = ""}}), "#ai>ml:1");
  EXPECT_EQ(edges("from,to\n#ai,ml\n", {.table = {.comments = "#"}}), "");
  EXPECT_ERROR(edges("1 2 1700000000\n"), "column \"3\" may or may not hold weights");
  EXPECT_ERROR(edges("from,to,year\n1,2,2020\n"), "column \"year\"", "weight option");
  EXPECT_EQ(edges("from,to,year\n1,2,2020\n", {.weighted = false}), "1>2:1");
  EXPECT_EQ(edges("a,b,c\n1,2,3\n", {.source = "c", .target = "b", .weight = "a"}), "3>2:1");
  EXPECT_EQ(edges("3 1\n1 2\n", {.table = {.skip_lines = 1}}), "1>2:1");
  EXPECT_ERROR(edges("from,to\n\nJos\xE9,b\n"), "e.csv:3: this is not UTF-8", "windows-1252");
}

TEST(EdgeList, AMalformedFileIsRefusedWithItsLine) {
  EXPECT_ERROR(edges("# only this\n"), "e.csv: the file holds no table");
  EXPECT_ERROR(edges("1\n2\n"), "an edge needs two columns");
  EXPECT_ERROR(edges("from,to\n\"a\nb\",c\nc,d\ne"),
               "e.csv:5: the table has 2 columns, and this line has 1");
  EXPECT_ERROR(edges("from,to,weight\n1,2,0,5\n"), "e.csv:2: ", "this line has 4");
  EXPECT_ERROR(edges("from,to\na,b\nb,\"c\nd,e\n"), "e.csv:3: a quote opens here and never closes");
  EXPECT_ERROR(edges("from,to\na,\"b\"c\n"), "e.csv:2: text follows a closing quote");
  EXPECT_ERROR(edges("from,to\na,b\nb,\n"), "e.csv:3: the id in column \"to\" is empty");
  EXPECT_ERROR(edges("1 2 1\n2 3 nan\n"),
               "e.csv:2: ", "\"nan\" in column \"3\" is not a finite number");
  EXPECT_ERROR(edges("1;2;0,5\n2;3;0.5\n"), "e.csv:2: ", "decimal mark");
  EXPECT_ERROR(edges("1,2\n2,1.23457E+11\n"), "e.csv:2: a spreadsheet has rounded");
  EXPECT_ERROR(edges("1,2.0\n2,3.0\n"), "both \"2\" and \"2.0\" occur");
  EXPECT_ERROR(edges("1,2\n2,3\nTotal,2\n"), "e.csv:3: \"Total\" is the one id that is not");
  EXPECT_ERROR(edges("PK\3\4..."), "save the sheet as CSV");
  EXPECT_ERROR(edges(utf16(u"1,2\n", false)), "UTF-16LE");
  EXPECT_ERROR(edges("%%MatrixMarket matrix\n2 2 1\n1 2 1\n"), "use read_matrix_market");
  EXPECT_ERROR(edges("1,2\n", {.table = {.encoding = "klingon"}}), "\"klingon\" is unknown");
}

TEST(NodeTable, EveryWayOfSavingGivesTheSameTable) {
  for (const std::string& text : Strings{
           "id,x,y,label\na,1,-2.5,dog\nb,0,1000,\nc,1,0.125,cat\n",
           std::string("name\tx\ty\tlabel\r\na\tTRUE\t\u22122."
                       "5\tdog\r\nb\tfalse\t1e3\t\r\nc\tTrue\t0.125\t "
                       "cat \r\n"),
           std::string("Animals by label;;;;\nAs "
                       "of;2024;;;\n;;;;\nID;x;y;Label;\na;1;-2,5;dog;\nb;0;1.000;;\nc;1;0,125;cat;"
                       "\n;;;;\n"),
           "\xEF\xBB\xBF,label,x,id,y\n0,dog,1,a,(2.5)\n1,,0,b,\"1,000\"\n2,cat,1,c,0.125\n",
           std::string(
               "\"\",\"x\",\"y\",\"label\"\n\"a\",1,-2.5,\"dog\"\n\"b\",0,1000,\"\"\n\"c\",1,0.125,"
               "\"cat\"\n"),
           "# id x y label\na 1 -2.5 dog\nb 0 1000 \"\"\nc 1 0.125 cat\n",
       }) {
    SCOPED_TRACE(text);
    EXPECT_NO_THROW(
        EXPECT_EQ(nodes(text), "a|b|c x|y [1, -2.5, 0, 1000, 1, 0.125] cat|dog [1, -1, 0]"));
  }
  EXPECT_EQ(nodes("7 0.5 10\n3 1.5 9\n", {.label = "3"}), "7|3 2 [0.5, 1.5] 9|10 [1, 0]");
  EXPECT_EQ(nodes("key,0,1,label\n5,1,2,0\n"), "5 0|1 [1, 2] 0 [0]");
  EXPECT_EQ(nodes("id\na\nb\n", {}), "a|b  []  [-1, -1]");
}

TEST(NodeTable, ANewFileIsReadInASavedModelsTerms) {
  const io::NodeTableOptions saved = {.label = "label",
                                      .label_may_be_absent = true,
                                      .classes = Strings{"dog", "cat"},
                                      .features = Strings{"x", "y"}};
  EXPECT_EQ(nodes("id,y,note,x\na,1,hello,2\n", saved), "a x|y [2, 1] dog|cat [-1]");
  EXPECT_EQ(nodes("id,x,y,label\na,1,2,cat\n", saved), "a x|y [1, 2] dog|cat [1]");
  EXPECT_ERROR(nodes("id,x,y,label\na,1,2,emu\n", saved), "n.csv:2: the label \"emu\" is not one");
  EXPECT_ERROR(nodes("id,x\na,1\n", saved),
               "n.csv:1: no column is called \"y\"; there are \"id\", \"x\"");
}

TEST(NodeTable, ABadFeatureOrLabelIsAnErrorWithoutAPolicy) {
  const std::string text = "id,x,y,label\na,1,,cat\nb,n/a,2,cat\n";
  EXPECT_ERROR(nodes(text), "n.csv:2: column \"y\" is blank");
  EXPECT_ERROR(nodes(text, {.label = "label", .ignored = {"y"}}),
               "n.csv:3: \"n/a\" in column \"x\"");
  EXPECT_EQ(nodes(text, {.label = "label", .fill = -1}), "a|b x|y [1, -1, -1, 2] cat [0, 0]");
  EXPECT_EQ(table(text, {.label = "label", .fill = 0}).filled, 2);
  EXPECT_ERROR(nodes("id,label\na,NA\n"), "n.csv:2: ", "unlabelled option");
  EXPECT_EQ(nodes("id,label\na,NA\n", {.label = "label", .unlabelled = Strings{"NA"}}),
            "a  []  [-1]");
  EXPECT_EQ(nodes("id,label\na,NA\n", {.label = "label", .unlabelled = Strings{}}), "a  [] NA [0]");
}

TEST(NodeTable, AMalformedFileIsRefusedWithItsLine) {
  EXPECT_ERROR(nodes("id,x,label\n"), "n.csv: the table has no rows");
  EXPECT_ERROR(nodes("id,x,kind\na,1,cat\n"), "no column is called \"label\"");
  EXPECT_ERROR(nodes("id,x,x,label\na,1,2,cat\n"), "more than one column is called \"x\"");
  EXPECT_ERROR(nodes("id,x,,label\na,1,2,cat\n"), "column 3 has values but no name");
  EXPECT_ERROR(nodes("id,x,label\na,1,cat\na,2,cat\n"), "n.csv:3: the id \"a\" is on line 2 too");
  EXPECT_ERROR(nodes("id,x,label\na,1,cat\nb,2"), "n.csv:3: the table has 3 columns");
  EXPECT_ERROR(nodes("id,x,label\na,1e39,cat\n"), "n.csv:2: \"1e39\" does not fit in f32");
  EXPECT_ERROR(nodes("id,label\na,1\nb,1.0\n"), "labels: both \"1\" and \"1.0\"");
  EXPECT_ERROR(nodes("id,label\na,Cat\nb,cat.\n"), "labels: both \"Cat\" and \"cat.\"");
  EXPECT_ERROR(nodes("id,x,label\na,1,cat\nTotal,1,\nCount,1,\n"), "n.csv:3: \"Total\" may sum up");
  EXPECT_ERROR(nodes(",paper,x,label\n0,7,1,cat\n1,5,1,cat\n2,9,2,dog\n"),
               "\"paper\" may hold the ids");
  EXPECT_ERROR(nodes("id,x,label\na,12%,cat\n", {.label = "label", .fill = 0}), "no number");
  EXPECT_ERROR(nodes("id,x,label\na,1,#REF!\n"), "may be a class or mean none");
  EXPECT_EQ(table("Unnamed: 0,id,x\n0,a,1\n", {}).feature_names, std::vector<std::string>{"x"});
  EXPECT_ERROR(nodes("id,x,label\na,1,cat\nTotal,1,\n"), "n.csv:3: \"Total\" may sum up");
  EXPECT_ERROR(nodes("label,x\ncat,1\n", {.id = "label", .label = "label"}),
               "only one of the id, the label and a feature");
}

}  // namespace
}  // namespace tulle::test
