#pragma once

#include <cstdint>
#include <list>
#include <memory>
#include <mutex>
#include <typeindex>
#include <vector>

#include "tulle/core/function_ref.h"
#include "tulle/core/tensor.h"

namespace tulle::detail {

/// What, besides its own pattern, a plan was worked out from.
struct PlanKey {
  std::vector<int64_t> arguments = {};
  /// Other patterns. The cache does not keep them alive.
  std::vector<PatternPtr> partners = {};
};

/// The plans kept on one pattern. A plan is any struct of index arrays. It is built on first use,
/// once however many threads ask, and is told from others by its type and its key.
///
/// A plan with a member `PatternPtr pattern` keeps that result alive, so that the result's own
/// plans last from one training step to the next. That member must be a new pattern or null, so
/// links only lead to younger patterns and never cycle.
///
/// All that a pattern keeps alive, directly or not, is at most kMostGrowth times its own size and
/// that of the plans' partners. The least recently used plans go first, and a plan goes with its
/// partner. One that does not fit but is asked for again is part of a loop: it is kept as a
/// *spare*, which `trim_memory` frees.
class PlanCache : public std::enable_shared_from_this<PlanCache> {
 public:
  static constexpr int64_t kMostGrowth = 8;
  static constexpr size_t kMostSpares = 2;
  /// Tiny plans are bounded by their number: those with a key, and the links in a chain.
  static constexpr size_t kMostKeyedPlans = 32;
  static constexpr int kLongestChain = 8;

  /// For a pattern of so many bytes.
  explicit PlanCache(int64_t own_bytes) : own_bytes_(own_bytes) {}
  ~PlanCache();
  PlanCache(const PlanCache&) = delete;
  PlanCache& operator=(const PlanCache&) = delete;

  /// The plan of this type and key, if it is kept or still in use, or else what `build()` gives.
  template <class Build, class Plan = std::invoke_result_t<Build>>
  std::shared_ptr<const Plan> get(const PlanKey& key, const Build& build) {
    return std::static_pointer_cast<const Plan>(find_or_build(typeid(Plan), key, [&] {
      auto plan = std::make_shared<const Plan>(build());
      if constexpr (requires { plan->pattern; }) {
        return Built{plan, plan->pattern.get()};
      } else {
        return Built{plan, nullptr};
      }
    }));
  }

  /// How many plans are kept.
  size_t size() const;

  /// Frees the spares of every pattern.
  static void drop_spares();

  /// What this thread allocates in its scope is not charged to the plan that it is building.
  class Uncharged {
   public:
    Uncharged();
    ~Uncharged();
    Uncharged(const Uncharged&) = delete;
    Uncharged& operator=(const Uncharged&) = delete;

    /// What has been allocated in the scope and not freed, less that of the scopes within it.
    int64_t bytes() const;

   private:
    int64_t start_;
  };

 private:
  struct Built {
    std::shared_ptr<const void> plan;
    const Pattern* result;
  };
  struct Entry;
  /// What is to be freed once no lock is held, since freeing a pattern takes its partners' locks.
  using Discarded = std::vector<std::shared_ptr<const void>>;

  std::shared_ptr<const void> find_or_build(std::type_index type, const PlanKey& key,
                                            FunctionRef<Built()> build);
  std::shared_ptr<Entry> find_or_add(std::type_index type, const PlanKey& key,
                                     Discarded& discarded);
  void add_dependent(const std::shared_ptr<Entry>& entry);
  void enforce_limits(Discarded& discarded);
  void keep_within_budget(Discarded& discarded);
  int64_t kept_bytes() const;

  const int64_t own_bytes_;
  mutable std::mutex mutex_;
  std::list<std::shared_ptr<Entry>> entries_;     // The most recently used comes first.
  std::vector<std::weak_ptr<Entry>> dependents_;  // Other patterns' plans with this partner.
  std::weak_ptr<Entry> kept_by_;                  // Set before the pattern is shared.
};

}  // namespace tulle::detail
