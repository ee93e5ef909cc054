#include "tulle/io/internal/table/numbering.h"

#include <algorithm>
#include <ranges>
#include <tuple>
#include <utility>

#include "tulle/core/pattern.h"
#include "tulle/io/internal/errors.h"
#include "tulle/io/internal/table/cells.h"

namespace tulle::io::internal {

Numbering::Numbering(const std::vector<std::string>& names) {
  for (const std::string& name : names) {
    if (find(name)) refuse("{} is given twice", excerpt(name));
    add(name);
  }
}

size_t Numbering::slot_of(std::string_view name) const {
  const size_t mask = slots_.size() - 1;
  size_t slot = std::hash<std::string_view>()(name) & mask;
  while (slots_[slot] != kFree && names_[slots_[slot]] != name) slot = (slot + 1) & mask;
  return slot;
}

void Numbering::rehash(size_t slots) {
  slots_.assign(slots, kFree);
  for (int32_t i = 0; i < size(); ++i) slots_[slot_of(names_[i])] = i;
}

std::optional<int32_t> Numbering::find(std::string_view name) const {
  const int32_t number = slots_[slot_of(name)];
  return number == kFree ? std::nullopt : std::optional(number);
}

int32_t Numbering::add(std::string_view name) {
  const size_t slot = slot_of(name);
  if (slots_[slot] != kFree) return slots_[slot];
  if (size() == kMaxSparseSize) refuse("there are more than {} names", kMaxSparseSize);
  const auto number = static_cast<int32_t>(size());
  slots_[slot] = number;
  names_.emplace_back(name);
  if (2 * names_.size() > slots_.size()) rehash(2 * slots_.size());
  return number;
}

void Numbering::refuse_respellings() const {
  for (const std::string_view name : names_) {
    const size_t mark = name.find_last_not_of('0');
    if (mark == std::string_view::npos || (name[mark] != '.' && name[mark] != ',')) continue;
    const std::string_view whole = name.substr(0, mark);
    if (integer_in(whole) && find(whole))
      refuse("both {} and {} occur; spell them alike", excerpt(whole), excerpt(name));
  }
}

std::vector<int32_t> Numbering::sort(bool words_too) {
  std::vector<int64_t> values;
  for (const std::string& name : names_) {
    if (const std::optional<int64_t> value = integer_in(name)) values.push_back(*value);
  }
  auto order = std::views::iota(0, static_cast<int32_t>(size())) | std::ranges::to<std::vector>();
  if (values.size() == names_.size()) {
    std::ranges::sort(order, {}, [&](int32_t i) { return std::tie(values[i], names_[i]); });
  } else if (words_too) {
    std::ranges::sort(order, {}, [&](int32_t i) { return std::string_view(names_[i]); });
  }
  std::vector<int32_t> renumbered(order.size());
  std::vector<std::string> sorted(order.size());
  for (int32_t i = 0; i < size(); ++i) {
    renumbered[order[i]] = i;
    sorted[i] = std::move(names_[order[i]]);
  }
  names_ = std::move(sorted);
  rehash(slots_.size());
  return renumbered;
}

}  // namespace tulle::io::internal
