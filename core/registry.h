#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <typeindex>
#include <vector>

#include "tulle/core/tensor.h"

namespace tulle {

namespace detail {

/// A kernel's first argument: its backend's state for one thread and device.
template <Backend>
class Context;

/// This thread's context for a device. Each backend defines its own.
template <Backend backend>
Context<backend>& context(Device device);

template <>
class Context<Backend::cpu> {};

template <>
inline Context<Backend::cpu>& context<Backend::cpu>(Device) {
  static Context<Backend::cpu> shared;
  return shared;
}

}  // namespace detail

/// A CPU kernel's first argument. The CPU needs no state.
using CpuContext = detail::Context<Backend::cpu>;

/// The layouts of an op's first two tensors. An op of one tensor leaves the second dense.
struct Layouts {
  Layout first = Layout::dense;
  Layout second = Layout::dense;
  friend constexpr bool operator==(Layouts, Layouts) = default;
};

/// For a kernel whose first two tensors are dense.
inline constexpr std::optional<Layouts> kDense = Layouts();
/// For a kernel that serves whatever layouts have no kernel of their own.
inline constexpr std::optional<Layouts> kAnyLayout = std::nullopt;

/// One row of the registry.
struct KernelInfo {
  std::string op;
  Backend backend;
  std::optional<Layouts> layouts;
  DType dtype;
  std::string name;
  /// Whether this process has run it, which lets a test suite prove its coverage.
  bool has_run;
};

/// "csr,dense", or "any".
std::string to_string(const std::optional<Layouts>& layouts);

/// Whether an op's kernels read views as they are, or dispatch copies them first.
enum class Views : bool { copied, accepted };

namespace detail {

using ErasedFunction = void (*)();

struct Kernel {
  std::string name;
  ErasedFunction function;
  ErasedFunction caller;  // Fetches the backend's context, and calls `function` with it.
  mutable std::atomic<bool> has_run = false;
};

class KernelTable;

/// The part of an Op that does not depend on its signature.
class OpBase {
 public:
  constexpr OpBase(std::string_view name, Views views) : name_(name), views_(views) {}
  std::string_view name() const { return name_; }
  Views views() const { return views_; }

  void add(std::type_index signature, Backend backend, const std::optional<Layouts>& layouts,
           DTypes dtypes, std::string_view name, ErasedFunction function,
           ErasedFunction caller) const;
  const Kernel& find(const std::type_info& signature, Backend backend, Layouts layouts,
                     DType dtype) const;

 private:
  KernelTable& table(std::type_index signature) const;

  std::string_view name_;
  Views views_;
  mutable std::atomic<KernelTable*> table_ = nullptr;
};

std::vector<KernelInfo> list_kernels();

}  // namespace detail

/// Names an op, and carries its kernels' signature, less the context. Declare one as
/// `inline constinit const Op<Tensor(const Tensor&)> kName("name");`.
template <class Signature>
class Op : public detail::OpBase {
 public:
  constexpr explicit Op(std::string_view name, Views views = Views::copied) : OpBase(name, views) {}
};

/// Registers a kernel for a list of types. Its context says which backend it is for. A kernel whose
/// signature is not the op's does not compile, and a key that is taken throws.
template <Backend backend, class Result, class... Args>
void register_kernel(const Op<Result(Args...)>& op, std::string_view name,
                     const std::optional<Layouts>& layouts, DTypes dtypes,
                     Result (*kernel)(detail::Context<backend>&, Args...)) {
  using Function = decltype(kernel);
  const auto caller = +[](detail::ErasedFunction function, Device device, Args... args) -> Result {
    return reinterpret_cast<Function>(function)(detail::context<backend>(device), args...);
  };
  op.add(typeid(Result(Args...)), backend, layouts, dtypes, name,
         reinterpret_cast<detail::ErasedFunction>(kernel),
         reinterpret_cast<detail::ErasedFunction>(caller));
}

}  // namespace tulle
