#include "tulle/core/registry.h"

#include <deque>
#include <map>
#include <mutex>
#include <set>
#include <utility>

#include "tulle/core/check.h"

namespace tulle {

std::string to_string(const std::optional<Layouts>& layouts) {
  if (!layouts) return "any";
  if (layouts == kDense) return "dense";
  return fmt::format("{},{}", layouts->first, layouts->second);
}

namespace detail {

/// One op's kernels. Looking one up takes no lock.
class KernelTable {
 public:
  KernelTable(std::string_view op, std::type_index signature) : op_(op), signature_(signature) {}

  std::type_index signature() const { return signature_; }

  const Kernel* find(Backend backend, const std::optional<Layouts>& layouts, DType dtype) const {
    return slots_[slot(backend, layouts, dtype)].load(std::memory_order_acquire);
  }

  void add(Backend backend, const std::optional<Layouts>& layouts, DType dtype,
           std::string_view name, ErasedFunction function, ErasedFunction caller) {
    Row& row = rows_.emplace_back(backend, layouts, dtype);
    row.kernel.name = name;
    row.kernel.function = function;
    row.kernel.caller = caller;
    slots_[slot(backend, layouts, dtype)].store(&row.kernel, std::memory_order_release);
  }

  void list(std::vector<KernelInfo>& out) const {
    for (const Row& row : rows_) {
      out.push_back(
          {op_, row.backend, row.layouts, row.dtype, row.kernel.name, row.kernel.has_run});
    }
  }

  /// "cpu csr,dense (f32, f64); cuda csr,dense (f32)"
  std::string summary() const {
    std::map<std::string, std::set<DType>> groups;
    for (const Row& row : rows_) {
      groups[fmt::format("{} {}", row.backend, to_string(row.layouts))].insert(row.dtype);
    }
    std::vector<std::string> parts;
    parts.reserve(groups.size());
    for (const auto& [key, dtypes] : groups) {
      parts.push_back(fmt::format("{} ({})", key, fmt::join(dtypes, ", ")));
    }
    return parts.empty() ? "none" : fmt::format("{}", fmt::join(parts, "; "));
  }

 private:
  struct Row {
    Row(Backend backend, std::optional<Layouts> layouts, DType dtype)
        : backend(backend), layouts(layouts), dtype(dtype) {}
    Backend backend;
    std::optional<Layouts> layouts;
    DType dtype;
    Kernel kernel{};
  };

  static constexpr size_t kLayoutCount = 3;
  static constexpr size_t kLayoutKeys = kLayoutCount * kLayoutCount + 1;

  static size_t slot(Backend backend, const std::optional<Layouts>& layouts, DType dtype) {
    const size_t layout_key = layouts ? std::to_underlying(layouts->first) * kLayoutCount +
                                            std::to_underlying(layouts->second)
                                      : kLayoutKeys - 1;
    return (std::to_underlying(backend) * kLayoutKeys + layout_key) * kDTypeCount +
           std::to_underlying(dtype);
  }

  std::string op_;
  std::type_index signature_;
  std::deque<Row> rows_;
  std::array<std::atomic<const Kernel*>, kBackendCount * kLayoutKeys * kDTypeCount> slots_{};
};

namespace {

struct Registry {
  std::mutex mutex;
  std::map<std::string, KernelTable, std::less<>> tables;
};

Registry& registry() {
  static auto* const instance = new Registry;  // Ops may run while statics are being destroyed.
  return *instance;
}

}  // namespace

KernelTable& OpBase::table(std::type_index signature) const {
  const std::lock_guard lock(registry().mutex);
  KernelTable& found =
      registry().tables.try_emplace(std::string(name_), name_, signature).first->second;
  require(found.signature() == signature, "there is already an op \"{}\" with another signature",
          name_);
  table_.store(&found, std::memory_order_release);
  return found;
}

void OpBase::add(std::type_index signature, Backend backend, const std::optional<Layouts>& layouts,
                 DTypes dtypes, std::string_view name, ErasedFunction function,
                 ErasedFunction caller) const {
  const Call call("register_kernel");
  KernelTable& kernels = table(signature);
  const std::lock_guard lock(registry().mutex);
  for (size_t i = 0; i < kDTypeCount; ++i) {
    const auto dtype = static_cast<DType>(i);
    if (!dtypes.contains(dtype)) continue;
    if (const Kernel* taken = kernels.find(backend, layouts, dtype)) {
      fail("\"{}\" already has the kernel {} for {} {} {}", name_, taken->name, backend,
           to_string(layouts), dtype);
    }
    kernels.add(backend, layouts, dtype, name, function, caller);
  }
}

const Kernel& OpBase::find(const std::type_info& signature, Backend backend, Layouts layouts,
                           DType dtype) const {
  const KernelTable* kernels = table_.load(std::memory_order_acquire);
  if (!kernels) kernels = &table(signature);
  const Kernel* kernel = kernels->find(backend, layouts, dtype);
  if (!kernel) kernel = kernels->find(backend, kAnyLayout, dtype);
  if (!kernel) {
    const std::lock_guard lock(registry().mutex);
    fail("\"{}\" has no kernel for {} {} {}; it has {}", name_, backend, to_string(layouts), dtype,
         kernels->summary());
  }
  // Read first: a store on every call would bounce the cache line between threads.
  if (!kernel->has_run.load(std::memory_order_relaxed)) kernel->has_run = true;
  return *kernel;
}

std::vector<KernelInfo> list_kernels() {
  const std::lock_guard lock(registry().mutex);
  std::vector<KernelInfo> kernels;
  for (const auto& [op, table] : registry().tables) table.list(kernels);
  return kernels;
}

}  // namespace detail
}  // namespace tulle
