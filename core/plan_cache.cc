#include "tulle/core/plan_cache.h"

#include <algorithm>
#include <utility>

#include "tulle/core/pattern.h"

namespace tulle::detail {
namespace {

// So that a tiny pattern can keep its plans too.
constexpr int64_t kLeastBudget = 64 << 10;

thread_local int64_t uncharged_bytes = 0;

// Appends, and drops the expired now and then.
template <class T>
void remember(std::vector<std::weak_ptr<T>>& list, std::weak_ptr<T> item) {
  if (list.size() == list.capacity()) {
    std::erase_if(list, [](const auto& other) { return other.expired(); });
    list.reserve(2 * list.size());
  }
  list.push_back(std::move(item));
}

struct CachesWithSpares {
  std::mutex mutex;
  std::vector<std::weak_ptr<PlanCache>> caches;
};

CachesWithSpares& caches_with_spares() {
  static auto* const instance = new CachesWithSpares;  // Ops may run while the process exits.
  return *instance;
}

}  // namespace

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
  /// While it is kept.
  int64_t all_bytes() const { return bytes + (result ? result->kept_bytes() : 0); }

  const std::weak_ptr<PlanCache> owner;
  const std::type_index type;
  const std::vector<int64_t> arguments;
  const std::vector<std::weak_ptr<const Pattern>> partners;
  std::mutex building;

  // Under the owner's lock.
  std::weak_ptr<const void> plan;
  std::shared_ptr<const void> kept;
  const PlanCache* result = nullptr;
  int64_t bytes = 0;
  int64_t partner_bytes = 0;
  int builds = 0;
  bool is_spare = false;
};

PlanCache::Uncharged::Uncharged() : start_(Storage::balance() - uncharged_bytes) {}
PlanCache::Uncharged::~Uncharged() { uncharged_bytes += bytes(); }
int64_t PlanCache::Uncharged::bytes() const {
  return Storage::balance() - uncharged_bytes - start_;
}

PlanCache::~PlanCache() {
  for (const std::weak_ptr<Entry>& dependent : dependents_) {
    const std::shared_ptr<Entry> entry = dependent.lock();
    if (const std::shared_ptr<PlanCache> owner = entry ? entry->owner.lock() : nullptr) {
      const std::lock_guard lock(owner->mutex_);
      owner->entries_.remove(entry);
    }
  }
}

size_t PlanCache::size() const {
  const std::lock_guard lock(mutex_);
  return std::ranges::count_if(entries_, [](const auto& entry) { return entry->kept != nullptr; });
}

void PlanCache::drop_spares() {
  std::unique_lock listing(caches_with_spares().mutex);
  const auto caches = std::exchange(caches_with_spares().caches, {});
  listing.unlock();
  for (const std::weak_ptr<PlanCache>& listed : caches) {
    const std::shared_ptr<PlanCache> cache = listed.lock();
    if (!cache) continue;
    Discarded discarded;
    const std::lock_guard lock(cache->mutex_);
    for (const auto& entry : cache->entries_) {
      if (std::exchange(entry->is_spare, false)) discarded.push_back(std::move(entry->kept));
    }
  }
}

std::shared_ptr<const void> PlanCache::find_or_build(std::type_index type, const PlanKey& key,
                                                     FunctionRef<Built()> build) {
  Discarded discarded;
  std::unique_lock lock(mutex_);
  const std::shared_ptr<Entry> entry = find_or_add(type, key, discarded);
  if (std::shared_ptr<const void> plan = entry->plan.lock()) return plan;
  lock.unlock();

  const std::lock_guard only_builder(entry->building);
  lock.lock();
  std::shared_ptr<const void> plan = entry->plan.lock();
  const bool is_first = entry->builds == 0;
  lock.unlock();
  if (plan) return plan;

  Built built;
  int64_t bytes = 0;
  {
    const Uncharged apart;
    built = build();
    bytes = apart.bytes();
  }
  int64_t partner_bytes = 0;
  for (const PatternPtr& partner : key.partners) {
    if (is_first) partner->plans().add_dependent(entry);
    partner_bytes += partner->plans().own_bytes_;
  }
  if (built.result) built.result->plans().kept_by_ = entry;

  lock.lock();
  entry->plan = entry->kept = built.plan;
  entry->result = built.result ? &built.result->plans() : nullptr;
  entry->bytes = bytes;
  entry->partner_bytes = partner_bytes;
  ++entry->builds;
  lock.unlock();
  if (bytes > 0 || built.result) enforce_limits(discarded);
  return built.plan;
}

std::shared_ptr<PlanCache::Entry> PlanCache::find_or_add(std::type_index type, const PlanKey& key,
                                                         Discarded& discarded) {
  const auto found =
      std::ranges::find_if(entries_, [&](const auto& entry) { return entry->matches(type, key); });
  if (found != entries_.end()) {
    entries_.splice(entries_.begin(), entries_, found);
    return entries_.front();
  }
  size_t keyed = 0;
  entries_.push_front(std::make_shared<Entry>(weak_from_this(), type, key));
  entries_.remove_if([&](const auto& entry) {
    const bool goes = entry->is_keyed() && ++keyed > kMostKeyedPlans;
    if (goes) discarded.push_back(entry);
    return goes;
  });
  return entries_.front();
}

void PlanCache::add_dependent(const std::shared_ptr<Entry>& entry) {
  const std::lock_guard lock(mutex_);
  remember<Entry>(dependents_, entry);
}

// A new plan also adds to what each pattern above this one keeps alive. Without the cut, `w = w +
// g` in a loop would keep many a small w for as long as the first one lived.
void PlanCache::enforce_limits(Discarded& discarded) {
  keep_within_budget(discarded);
  std::shared_ptr<Entry> link = kept_by_.lock();
  for (int links = 2; link; ++links) {
    const std::shared_ptr<PlanCache> above = link->owner.lock();
    if (!above) return;
    if (links > kLongestChain) {
      const std::lock_guard lock(above->mutex_);
      discarded.push_back(std::move(link->kept));
      return;
    }
    above->keep_within_budget(discarded);
    link = above->kept_by_.lock();
  }
}

void PlanCache::keep_within_budget(Discarded& discarded) {
  const std::lock_guard lock(mutex_);
  int64_t left = kLeastBudget + kMostGrowth * own_bytes_;
  int64_t partner_bytes = 0;  // Many plans may have one partner, so only the largest counts.
  size_t spares = 0;
  bool had_spares = false;
  for (const auto& entry : entries_) {
    had_spares |= std::exchange(entry->is_spare, false);
    if (!entry->kept) continue;
    const int64_t more = std::max(partner_bytes, entry->partner_bytes) - partner_bytes;
    if (const int64_t cost = entry->all_bytes() - kMostGrowth * more; cost <= left) {
      left -= cost;
      partner_bytes += more;
    } else if (entry->builds > 1 && spares < kMostSpares) {
      entry->is_spare = true;
      ++spares;
    } else {
      discarded.push_back(std::move(entry->kept));
    }
  }
  if (spares == 0 || had_spares) return;
  const std::lock_guard listing(caches_with_spares().mutex);
  remember(caches_with_spares().caches, weak_from_this());
}

int64_t PlanCache::kept_bytes() const {
  const std::lock_guard lock(mutex_);
  int64_t total = 0;
  for (const auto& entry : entries_) total += entry->kept ? entry->all_bytes() : 0;
  return total;
}

}  // namespace tulle::detail
