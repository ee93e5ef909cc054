#include "tulle/io/internal/table/triples.h"

#include <algorithm>
#include <ranges>
#include <string>

#include "tulle/io/internal/table/cells.h"
#include "tulle/io/internal/table/numbering.h"

namespace tulle::io::internal {
namespace {

struct Profile {
  void add(const std::string& cell) {
    distinct.add(cell);
    ++cells;
    names += is_name(cell) ? 1 : 0;
    with_digits += cell.find_first_of("0123456789") != std::string::npos ? 1 : 0;
    if (cell.starts_with('-') || !is_integer_text(cell)) return;
    ++counting_numbers;
    has_padded_number |= cell.size() > 1 && cell[0] == '0';
  }

  int64_t size() const { return distinct.size(); }
  bool holds_names() const { return 2 * names > cells; }
  bool holds_digits() const { return 2 * with_digits > cells; }
  bool holds_counting_numbers() const { return counting_numbers == cells; }
  int64_t shared_with(const Profile& other) const {
    return std::ranges::count_if(distinct.names(), [&](const std::string& cell) {
      return other.distinct.find(cell).has_value();
    });
  }

  Numbering distinct;
  int64_t cells = 0;
  int64_t names = 0;
  int64_t with_digits = 0;
  int64_t counting_numbers = 0;
  bool has_padded_number = false;
};

// Numbered objects look like weights, but they outnumber relations, and come again as subjects.
RelationPlace place_before_numbers(const Profile& first, const Profile& middle,
                                   const Profile& last) {
  if (!first.holds_counting_numbers() || !last.holds_counting_numbers()) return RelationPlace::none;
  const int64_t shared = first.shared_with(last);
  const bool are_one_set = 2 * shared >= std::max(first.size(), last.size());
  if (!middle.holds_names()) {
    constexpr int64_t kFewestObjects = 8;
    return are_one_set && last.size() >= std::max(kFewestObjects, 2 * middle.size())
               ? RelationPlace::maybe_middle
               : RelationPlace::none;
  }
  if (last.has_padded_number || (are_one_set && middle.size() < last.size()))
    return RelationPlace::middle;
  return middle.size() > last.size() || (middle.size() == last.size() && shared == 0)
             ? RelationPlace::none
             : RelationPlace::maybe_middle;
}

// The best sign is that the two ends share nodes, the next that they alone are numbered, and the
// last that relations are few.
RelationPlace place_among_names(const Profile& first, const Profile& middle, const Profile& last) {
  const int64_t outer = first.shared_with(last);
  const int64_t left = first.shared_with(middle);
  const int64_t right = middle.shared_with(last);
  // Numbers between two ends may be their weights.
  const RelationPlace between =
      middle.holds_names() ? RelationPlace::middle : RelationPlace::maybe_middle;
  if (outer > 2 * (left + right)) return between;
  if (left > 2 * (outer + right)) return RelationPlace::last;
  if (right > 2 * (outer + left)) return RelationPlace::no_sign;
  if (!first.holds_names() && !middle.holds_names()) return RelationPlace::last;
  if (first.holds_digits() && middle.holds_digits() != last.holds_digits())
    return last.holds_digits() ? between : RelationPlace::last;
  return middle.size() < last.size() && middle.size() <= first.size() ? between
                                                                      : RelationPlace::no_sign;
}

}  // namespace

bool is_name(std::string_view cell) {
  return cell.find_first_of("0123456789+-.({$") != 0 && !cell.empty() && !is_number(cell) &&
         !means_missing(cell) && !truth_in(cell);
}

RelationPlace find_relation(const Table& table, const std::array<size_t, 3>& columns) {
  // Weights show in a few rows, but the ends of a large graph take many to meet.
  constexpr int64_t kFewRows = 1000;
  constexpr int64_t kManyRows = 100'000;
  std::array<Profile, 3> profiles;
  const auto& [first, middle, last] = profiles;
  table.look_ahead([&](const Row& row) {
    for (auto [profile, column] : std::views::zip(profiles, columns))
      profile.add(row.cells[column]);
    const bool shows_weights =
        !last.holds_names() && (!last.holds_counting_numbers() || middle.size() > last.size());
    return last.cells < (shows_weights ? kFewRows : kManyRows);
  });
  if (!last.holds_names()) return place_before_numbers(first, middle, last);
  const RelationPlace place = place_among_names(first, middle, last);
  // Names among numbers are more likely damaged weights.
  return place == RelationPlace::last && last.names < last.cells ? RelationPlace::none : place;
}

}  // namespace tulle::io::internal
