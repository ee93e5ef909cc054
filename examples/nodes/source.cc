#include "examples/nodes/source.h"

#include <fmt/format.h>
#include <array>
#include <map>
#include <string_view>
#include <utility>

namespace examples {

using namespace tulle;

namespace {

// Where the readers advise an option that has no flag, says what to do here instead.
template <class Read>
auto with_own_advice(const Read& read) {
  constexpr auto kAdvice = std::to_array<std::pair<std::string_view, std::string_view>>({
      {"; give source_ids",
       "; edges must join the nodes of one table, so give the sides ids that "
       "differ, such as u1 and i1, and list both in --nodes"},
      {"; set the relation option", "; name the ends with --source and --target"},
      {"; set the has_ids option", "; name the ids with --id, or add a column called id"},
      {"; set the id option, or has_ids", "; name it with --id, or leave it out with --ignore"},
      {"; if no column holds ids", "; if no column holds ids, add one called id"},
  });
  try {
    return read();
  } catch (const Error& error) {
    const std::string_view message = error.what();
    for (const auto& [theirs, ours] : kAdvice) {
      if (message.contains(theirs))
        throw Error(fmt::format("{}{}", message.substr(0, message.rfind(theirs)), ours));
    }
    throw;
  }
}

}  // namespace

Meaning Meaning::or_else(const Meaning& saved) const {
  Meaning merged = *this;
  for (const auto text :
       {&Meaning::id, &Meaning::source, &Meaning::target, &Meaning::weight, &Meaning::repeats}) {
    if ((merged.*text).empty()) merged.*text = saved.*text;
  }
  if (is_directed && !saved.is_directed) throw Error("the model was trained without --directed");
  merged.is_directed = saved.is_directed;
  merged.has_no_weights = has_no_weights || saved.has_no_weights;
  return merged;
}

void Source::add_flags(Program& program) {
  program.flag(
      "--data", folder,
      "A folder with adjacency.mtx, features.mtx, labels.txt, train.txt, val.txt and test.txt");
  program.flag("--edges", edges, "A table with a source, a target and maybe a weight on each line");
  program.flag("--nodes", nodes, "A table with an id, features and a label on each line");
  program.flag("--label", label, "The column to learn. An empty cell means: predict this one");
  program.flag("--unlabelled", unlabelled_, "Words that mean no label too, such as NA");
  program.flag("--id", meaning.id, "The column of ids, if it is neither called id nor the first");
  program.flag("--ignore", ignored_, "Columns that are no features");
  program.flag("--fill", fill_, "Stands for a feature that is blank or no number");
  program.flag("--directed", meaning.is_directed, "Edges go from source to target alone");
  program.flag("--source", meaning.source, "The column where edges start");
  program.flag("--target", meaning.target, "The column where they end");
  program.flag("--weight", meaning.weight, "The column of edge weights");
  program.flag("--no-weights", meaning.has_no_weights, "Give each edge a weight of 1");
  program.flag("--repeats", meaning.repeats,
               "The weight of an edge that is listed twice. Without it: max",
               {"max", "sum", "error"});
  program.flag("--skip-unknown", skips_unknown_,
               "Leave out edges to ids that are not among the nodes");
  program.flag("--encoding", encoding_, "Of both tables, such as windows-1252");
  edges_layout_.add_flags(program, "edges");
  nodes_layout_.add_flags(program, "nodes");
}

void Source::Layout::add_flags(Program& program, const std::string& file) {
  const std::string when = ", if the " + file + " file leaves it open";
  program.flag("--" + file + "-delimiter", delimiter, "What separates cells" + when,
               {",", ";", "|", "::", "tab", "space"});
  program.flag("--" + file + "-decimal-mark", decimal_mark, "The decimal mark" + when, {".", ","});
  program.flag("--" + file + "-header", header, "Whether the columns have names" + when,
               {"yes", "no"});
  program.flag("--" + file + "-comments", comments, "The characters that start a comment" + when);
  program.flag("--" + file + "-skip-lines", skip_lines, "Lines above the table" + when);
}

io::TableOptions Source::Layout::options(const std::string& encoding) const {
  io::TableOptions options = {.skip_lines = skip_lines, .encoding = encoding};
  if (!delimiter.empty()) options.delimiter = delimiter;
  if (delimiter == "tab") options.delimiter = '\t';
  if (delimiter == "space") options.delimiter = ' ';
  if (!decimal_mark.empty()) options.decimal_mark = decimal_mark[0];
  if (!header.empty()) options.header = header == "yes";
  if (comments != "auto") options.comments = comments;
  return options;
}

bool Source::has_tables() const {
  if (edges.empty() != nodes.empty()) throw Error("--edges and --nodes go together");
  if (!nodes.empty() && !folder.empty())
    throw Error("give --data, or --edges and --nodes, not both");
  const bool describes_tables =
      meaning != Meaning() || skips_unknown_ || fill_ || !label.empty() || !ignored_.empty();
  if (nodes.empty() && describes_tables)
    throw Error("--label, --directed and the other flags for tables need --edges and --nodes");
  return !nodes.empty();
}

io::NodeTable Source::read_nodes(io::NodeTableOptions wanted) const {
  wanted.id = meaning.id;
  wanted.label = label;
  if (!unlabelled_.empty()) wanted.unlabelled = unlabelled_;
  if (!wanted.features) wanted.ignored = ignored_;
  wanted.fill = fill_;
  wanted.table = nodes_layout_.options(encoding_);
  io::NodeTable table = with_own_advice([&] { return io::read_node_table(nodes, wanted); });
  if (table.filled > 0) fmt::print("filled in {} cells\n", table.filled);
  return table;
}

Tensor Source::read_edges(const std::vector<std::string>& ids) const {
  const std::map<std::string, io::RepeatedEdge> repeats = {{"max", io::RepeatedEdge::max},
                                                           {"sum", io::RepeatedEdge::sum},
                                                           {"error", io::RepeatedEdge::error}};
  const io::EdgeList list = with_own_advice([&] {
    return io::read_edge_list(
        edges, meaning.is_directed ? io::Direction::directed : io::Direction::undirected,
        repeats.at(meaning.repeats.empty() ? "max" : meaning.repeats),
        {.ids = ids,
         .unknown = skips_unknown_ ? io::UnknownNode::skip_edge : io::UnknownNode::error,
         .source = meaning.source,
         .target = meaning.target,
         .weight = meaning.weight,
         .weighted = !meaning.has_no_weights,
         .table = edges_layout_.options(encoding_)});
  });
  if (min(list.adjacency).item<double>() < 0)
    throw Error(edges.string() + ": an edge has a negative weight");
  if (list.skipped > 0) fmt::print("skipped {} edges to unknown nodes\n", list.skipped);
  return list.adjacency;
}

}  // namespace examples
