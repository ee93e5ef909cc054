#include "tulle/core/plan_cache.h"

#include <algorithm>

#include "tulle/core/pattern.h"

namespace tulle::detail {

struct PlanCache::Entry {
  Entry(std::weak_ptr<PlanCache> owner, std::type_index type, const PlanKey& key)
      : owner(std::move(owner)),
        type(type),
        arguments(key.arguments),
        partners(key.partners.begin(), key.partners.end()) {}

  bool matches(std::type_index wanted, const PlanKey& key) const {
    // A weak pointer pins its control block, so a new pattern is never taken for a dead one.
    const auto same = [](const std::weak_ptr<const Pattern>& a, const PatternPtr& b) {
      return !a.owner_before(b) && !b.owner_before(a);
    };
    return type == wanted && arguments == key.arguments &&
           std::ranges::equal(partners, key.partners, same);
  }
  bool is_keyed() const { return !arguments.empty() || !partners.empty(); }
  bool is_orphaned() const {
    return std::ranges::any_of(partners, [](const auto& partner) { return partner.expired(); });
  }

  const std::weak_ptr<PlanCache> owner;
  const std::type_index type;
  const std::vector<int64_t> arguments;
  const std::vector<std::weak_ptr<const Pattern>> partners;
  std::mutex building;
  std::shared_ptr<const void> plan;
};

size_t PlanCache::size() const {
  const std::lock_guard lock(mutex_);
  return entries_.size();
}

std::shared_ptr<const void> PlanCache::find_or_build(std::type_index type, const PlanKey& key,
                                                     FunctionRef<Built()> build) {
  const std::shared_ptr<Entry> entry = find_or_add(type, key);
  const std::lock_guard lock(entry->building);
  if (!entry->plan) {
    Built built = build();
    if (built.result) {
      built.result->plans().kept_by_ = entry;
      cut_long_chain();
    }
    entry->plan = std::move(built.plan);
  }
  return entry->plan;
}

std::shared_ptr<PlanCache::Entry> PlanCache::find_or_add(std::type_index type, const PlanKey& key) {
  const std::lock_guard lock(mutex_);
  const auto found =
      std::ranges::find_if(entries_, [&](const auto& entry) { return entry->matches(type, key); });
  if (found != entries_.end()) {
    entries_.splice(entries_.begin(), entries_, found);
  } else {
    size_t keyed = 0;
    entries_.push_front(std::make_shared<Entry>(weak_from_this(), type, key));
    entries_.remove_if([&](const auto& entry) {
      return entry->is_orphaned() || (entry->is_keyed() && ++keyed > kMostKeyedPlans);
    });
  }
  return entries_.front();
}

// Without this, `w = w + g` in a loop would keep every w for as long as the first one lived.
void PlanCache::cut_long_chain() {
  std::shared_ptr<PlanCache> cache = shared_from_this();
  for (int links = 1; links < kLongestChain; ++links) {
    const std::shared_ptr<Entry> link = cache->kept_by_.lock();
    cache = link ? link->owner.lock() : nullptr;
    if (!cache) return;
  }
  if (const std::shared_ptr<Entry> link = kept_by_.lock()) {
    if (const std::shared_ptr<PlanCache> parent = link->owner.lock()) {
      const std::lock_guard lock(parent->mutex_);
      parent->entries_.remove(link);
    }
  }
}

}  // namespace tulle::detail
