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
/// links only lead to younger patterns and never cycle. A chain of them is cut at kLongestChain.
class PlanCache : public std::enable_shared_from_this<PlanCache> {
 public:
  /// Plans with a key that one pattern keeps. The least recently used goes first.
  static constexpr size_t kMostKeyedPlans = 16;
  static constexpr int kLongestChain = 8;

  /// The kept plan of this type and key, or else what `build()` gives, which is then kept.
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

 private:
  struct Built {
    std::shared_ptr<const void> plan;
    const Pattern* result;
  };
  struct Entry;

  std::shared_ptr<const void> find_or_build(std::type_index type, const PlanKey& key,
                                            FunctionRef<Built()> build);
  std::shared_ptr<Entry> find_or_add(std::type_index type, const PlanKey& key);
  void cut_long_chain();

  mutable std::mutex mutex_;
  std::list<std::shared_ptr<Entry>> entries_;  // The most recently used comes first.
  std::weak_ptr<Entry> kept_by_;               // Set before the pattern is shared.
};

}  // namespace tulle::detail
