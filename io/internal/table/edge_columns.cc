#include "tulle/io/internal/table/edge_columns.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <ranges>
#include <span>
#include <string>
#include <string_view>
#include <tuple>
#include <utility>
#include <vector>

#include "tulle/io/internal/errors.h"
#include "tulle/io/internal/table/cells.h"
#include "tulle/io/internal/table/dialects.h"
#include "tulle/io/internal/table/numbering.h"
#include "tulle/io/internal/table/sides.h"
#include "tulle/io/internal/table/triples.h"

namespace tulle::io::internal {
namespace {

constexpr auto kSourceNames =
    std::to_array<std::string_view>({"source", "src", "from", "sourceid", "srcid", "fromid",
                                     "sourcenode", "fromnode", "fromnodeid"});
constexpr auto kTargetNames =
    std::to_array<std::string_view>({"target", "dst", "to", "destination", "dest", "targetid",
                                     "dstid", "toid", "targetnode", "tonode", "tonodeid"});
constexpr auto kWeightNames = std::to_array<std::string_view>({"weight", "weights", "edgeweight"});
constexpr auto kRatingNames =
    std::to_array<std::string_view>({"rating", "ratings", "bookrating", "stars"});
constexpr auto kRelationNames = std::to_array<std::string_view>(
    {"relation", "relations", "rel", "relationid", "relid", "relationtype", "reltype",
     "relationname", "relationship", "relationshiptype", "predicate", "predicateid", "edgetype",
     "etype", "metaedge"});
// These may as well name nodes or amounts.
constexpr auto kVagueRelationNames = std::to_array<std::string_view>(
    {"type", "label", "property", "interaction", "edgelabel", "link", "connection"});

// Names that go together come first, since a column called source may also say where an edge was
// found. A third is their relation, which they need.
constexpr auto kEndNames =
    std::to_array<std::array<std::string_view, 3>>({{"source", "target"},
                                                    {"src", "dst"},
                                                    {"from", "to"},
                                                    {"sourceid", "targetid"},
                                                    {"fromid", "toid"},
                                                    {"fromnodeid", "tonodeid"},
                                                    {"startid", "endid"},
                                                    {"startnode", "endnode"},
                                                    {"head", "tail"},
                                                    {"headid", "tailid"},
                                                    {"subject", "object"},
                                                    {"subjectid", "objectid"},
                                                    {"node1", "node2", "label"},
                                                    {"start", "end", "type"},
                                                    {"h", "t", "r"},
                                                    {"s", "o", "p"}});
// pandas and R leave theirs without a name.
constexpr auto kRowNumberNames =
    std::to_array<std::string_view>({"edge", "edgeid", "eid", "index"});

bool names_the_ends(const Row& row, const EdgeListOptions& options) {
  const auto has_name = [&](std::string_view name) {
    return name.empty() || std::ranges::any_of(row.cells, [&](const std::string& cell) {
             return folded(cell) == name || typed_name(cell).type == name;
           });
  };
  const auto has_end = [&](const std::string& given, std::span<const std::string_view> usual) {
    if (given.empty()) return std::ranges::any_of(usual, has_name);
    return !is_number(given) && !folded(given).empty() && has_name(folded(given));
  };
  return (has_end(options.source, kSourceNames) && has_end(options.target, kTargetNames)) ||
         std::ranges::any_of(
             kEndNames, [&](const auto& names) { return std::ranges::all_of(names, has_name); });
}

// A year, a month such as 201901, a day such as 20190131 or 31012019, or a Unix time.
bool may_be_time(std::string_view cell) {
  const double value = cell.contains(',') ? 0 : number_in(cell, '.').value_or(0);
  constexpr double kEarliestUnixTime = 1e8;
  if (value >= kEarliestUnixTime) return true;
  if (value < 0 || value != std::trunc(value)) return false;
  const auto is_year = [](int year) { return year >= 1500 && year <= 2100; };
  const auto is_month = [&](int year, int month) {
    return is_year(year) && month >= 1 && month <= 12;
  };
  const auto is_day = [&](int year, int month, int day) {
    return is_month(year, month) && day >= 1 && day <= 31;
  };
  const int n = static_cast<int>(value);
  const auto [first, second] = std::pair(n / 1'000'000, n / 10'000 % 100);
  return is_year(n) || is_month(n / 100, n % 100) || is_day(n / 10'000, n / 100 % 100, n % 100) ||
         is_day(n % 10'000, first, second) || is_day(n % 10'000, second, first);
}

// Most of them, since 0 often stands for a year that is not known.
bool may_hold_times(const Table& table, size_t column) {
  const std::vector<std::string> cells = table.sample(column);
  return !cells.empty() && 2 * std::ranges::count_if(cells, may_be_time) >= std::ssize(cells);
}

bool holds_numbers(const Table& table, size_t column) {
  const std::vector<std::string> cells = table.sample(column);
  return std::ranges::count_if(cells, is_number) > std::ranges::count_if(cells, is_name);
}

class ColumnChooser {
 public:
  ColumnChooser(const Table& table, const EdgeListOptions& options)
      : table_(table), options_(options), names_(table.names()) {}

  EdgeColumns choose() {
    if (names_.size() < 2) {
      table_.fail(
          "an edge needs two columns, and there is one; set the delimiter option if need be");
    }
    find_named_ends();
    find_named_others();
    const auto [source, target] = choose_ends();
    const std::vector<std::optional<size_t>> roles = {source, target, weight_, relation_};
    for (const std::optional<size_t>& column : roles) {
      if (column && std::ranges::count(roles, column) > 1)
        table_.fail("the source, the target, the weight and the relation need a column each");
    }
    source_ = source;
    target_ = target;
    find_relation_beside_ends();
    const bool two_sided = has_two_sides(source, target);
    return {source, target, options_.weighted ? choose_weight() : std::nullopt, relation_,
            two_sided};
  }

 private:
  std::optional<size_t> given(const std::string& name) const {
    return name.empty() ? std::nullopt : std::optional(table_.column(name));
  }

  std::vector<size_t> free_columns() const {
    const bool has_row_numbers =
        names_.size() > 2 && (names_[0].empty() || is_among(names_[0], kRowNumberNames));
    const std::array taken = {source_, target_, weight_, relation_};
    return std::views::iota(has_row_numbers ? 1UZ : 0UZ, names_.size()) |
           std::views::filter([&](size_t column) {
             return !std::ranges::contains(taken, std::optional(column)) &&
                    typed_name(names_[column]).type != "ignore";
           }) |
           std::ranges::to<std::vector>();
  }

  std::optional<size_t> if_free(std::optional<size_t> column) const {
    return column && std::ranges::contains(free_columns(), *column) ? column : std::nullopt;
  }

  void find_named_ends() {
    source_ = given(options_.source);
    target_ = given(options_.target);
    if (!source_) source_ = table_.column_of_type("startid");
    if (!target_) target_ = table_.column_of_type("endid");
    for (const auto& [from, to, by] : kEndNames) {
      if (source_ || target_) break;
      const auto find = [&](std::string_view name) {
        return table_.find_column(std::string(name));
      };
      if (!find(from) || !find(to) || (!by.empty() && !find(by))) continue;
      std::tie(source_, target_) = std::pair(find(from), find(to));
      if (!by.empty()) relation_ = find(by);
    }
    if (!source_) source_ = table_.usual_column(kSourceNames);
    if (!target_) target_ = table_.usual_column(kTargetNames);
  }

  // Neither is an end, even when weights are off.
  void find_named_others() {
    if (options_.weighted) weight_ = given(options_.weight);
    if (!options_.relation.empty()) relation_ = given(options_.relation);
    if (!weight_) weight_ = if_free(table_.usual_column(kWeightNames));
    if (names_.size() == 2) return;
    if (const std::optional<size_t> rating = if_free(table_.usual_column(kRatingNames));
        !weight_ && rating && std::ranges::any_of(table_.sample(*rating), is_number))
      weight_ = rating;
    if (!relation_) relation_ = if_free(table_.column_of_type("type"));
    if (!relation_) relation_ = if_free(table_.usual_column(kRelationNames));
  }

  std::pair<size_t, size_t> choose_ends() {
    if (source_ && target_) return {*source_, *target_};
    const std::vector<size_t> free = free_columns();
    if (free.size() < (source_ || target_ ? 1U : 2U))
      table_.fail("an edge needs two columns besides its {}", weight_ ? "weight" : "relation");
    if (source_ || target_) {
      if (free.size() > 1)
        table_.fail("only one end of an edge is named; set the source and the target options");
      return {source_.value_or(free[0]), target_.value_or(free[0])};
    }
    const auto name_of = [&](size_t column) { return names_[column]; };
    const auto kinds =
        find_node_kinds(free | std::views::transform(name_of) | std::ranges::to<std::vector>());
    if (kinds && !(kinds->second == 1 && free.size() > 2 &&
                   is_among(names_[free[1]], kVagueRelationNames))) {
      const auto [person, other] = std::pair(free[kinds->first], free[kinds->second]);
      // Within one set of nodes, an edge runs from left to right.
      if (options_.ids || options_.two_sided == false || sides_in_file(person, other) != Sides::two)
        return std::minmax(person, other);
      return {person, other};
    }
    if (free.size() == 2 || relation_ || has_fixed_columns()) return {free[0], free[1]};

    if (folded(names_[free[0]]) == "id") {
      table_.fail(
          "column {} may hold nodes, or number the edges; set the source and the target options",
          excerpt(names_[free[0]]));
    }
    const RelationPlace place = find_relation(table_, {free[0], free[1], free[2]});
    const bool is_named_so = is_among(names_[free[1]], kVagueRelationNames);
    if (place == RelationPlace::middle && (is_named_so || !table_.has_header())) {
      relation_ = free[1];
      return {free[0], free[2]};
    }
    if (place == RelationPlace::last && !table_.has_header()) relation_ = free[2];
    if (is_named_so || place == RelationPlace::middle || place == RelationPlace::maybe_middle ||
        (place == RelationPlace::no_sign && !table_.has_header())) {
      table_.fail(
          "column {} may hold nodes, or the relation of a triple; set the relation option, "
          "or the source and the target options",
          excerpt(names_[free[1]]));
    }
    return {free[0], free[1]};
  }

  void find_relation_beside_ends() {
    if (relation_) return;
    const std::vector<size_t> free = free_columns();
    for (const size_t column : free) {
      const bool may_be =
          table_.has_header() ? is_among(names_[column], kVagueRelationNames) : names_.size() == 3;
      if (may_be && !relation_ && std::ranges::all_of(table_.sample(column), is_name))
        relation_ = column;
    }
  }

  // MovieLens lists a user, an item, a rating and a time between double colons.
  bool is_like_movielens() const {
    if (table_.has_header() || table_.delimiter() != "::" || names_.size() < 3) return false;
    return std::ranges::all_of(table_.first_cells(), is_number);
  }

  bool has_fixed_columns() const {
    return !table_.has_header() &&
           (table_.preamble().is_konect ||
            (is_like_movielens() && names_.size() == 4 && may_hold_times(table_, 3)));
  }

  std::optional<std::string> id_at_both_ends(size_t source, size_t target) const {
    std::array<Numbering, 2> seen;
    std::optional<std::string> shared;
    table_.look_ahead([&](const Row& row) {
      seen[0].add(row.cells[source]);
      seen[1].add(row.cells[target]);
      if (seen[1].find(row.cells[source])) shared = row.cells[source];
      if (seen[0].find(row.cells[target])) shared = row.cells[target];
      return !shared;
    });
    return shared;
  }

  Sides sides_in_file(size_t source, size_t target) const {
    if (table_.preamble().is_bipartite) return Sides::two;
    if (table_.preamble().is_konect) return Sides::one;
    if (is_like_movielens()) return has_fixed_columns() ? Sides::two : Sides::unclear;
    return sides_named_by(names_[source], names_[target]);
  }

  bool has_two_sides(size_t source, size_t target) const {
    if (options_.two_sided) return *options_.two_sided;
    if (options_.source_ids || options_.target_ids) return true;
    const Sides sides = sides_in_file(source, target);
    if (sides == Sides::one) return false;
    const std::string ends =
        fmt::format("columns {} and {}", excerpt(names_[source]), excerpt(names_[target]));
    if (options_.ids) {
      // Ids such as "u1" and "i1" keep the sides apart within one set.
      const std::vector<std::string> first = table_.first_cells();
      if (sides == Sides::unclear || (!is_number(first[source]) && !is_number(first[target]) &&
                                      !id_at_both_ends(source, target)))
        return false;
      table_.fail(
          "the list has two sides, {}, but the nodes given are one set; give source_ids "
          "and target_ids, or set two_sided to false if an id is one node in both",
          ends);
    }
    if (sides == Sides::two) return true;
    if (const std::optional<std::string> id = id_at_both_ends(source, target)) {
      table_.fail("{} is in both {}, and may be one node or two; set the two_sided option",
                  excerpt(*id), ends);
    }
    return true;
  }

  // A column of numbers may as well be times or types, so it is never taken or left on a guess.
  std::optional<size_t> choose_weight() const {
    if (weight_) return weight_;
    constexpr size_t kThird = 2;
    if (has_fixed_columns()) return if_free(kThird);
    const std::vector<std::string> first = table_.first_cells();
    for (const size_t column : free_columns()) {
      const bool has_numbers = is_number(first[column]) || holds_numbers(table_, column);
      // N-Triples end each line with a point.
      if (table_.has_header() ? !has_numbers : first[column] == ".") continue;
      const bool is_time = may_hold_times(table_, column);
      if (!table_.has_header() && names_.size() == 3 && column == kThird && !is_time) return column;
      const bool may_be_ratings = !table_.has_header() && names_.size() == 4 && !relation_ &&
                                  !options_.two_sided && !options_.ids;
      table_.fail(
          "column {} may or may not hold weights{}; set the weight option, or turn weights "
          "off{}",
          excerpt(names_[column]), is_time ? ", since it looks like dates or times" : "",
          may_be_ratings ? ", and set two_sided if the ends are users and items" : "");
    }
    return std::nullopt;
  }

  const Table& table_;
  const EdgeListOptions& options_;
  const std::vector<std::string>& names_;
  std::optional<size_t> source_;
  std::optional<size_t> target_;
  std::optional<size_t> weight_;
  std::optional<size_t> relation_;
};

}  // namespace

Clues edge_clues(const EdgeListOptions& options) {
  return {.is_header = [&](const Row& row) { return names_the_ends(row, options); },
          .may_be_header =
              [](const Row& row) {
                const auto names_a_role = [](const std::string& cell) {
                  return is_among(cell, kRelationNames) || is_among(cell, kRatingNames);
                };
                return find_node_kinds(row.cells) || std::ranges::any_of(row.cells, names_a_role);
              }};
}

EdgeColumns choose_edge_columns(const Table& table, const EdgeListOptions& options) {
  return ColumnChooser(table, options).choose();
}

}  // namespace tulle::io::internal
