#pragma once

#include <format>
#include <string_view>

#include "tulle/core/tensor.h"
#include "tulle/ops/profiler.h"

// Lets std::format and std::println take whatever fmt does, through the same format_as.
namespace tulle::detail {

struct TextFormatter : std::formatter<std::string_view> {
  auto format(const auto& value, auto& context) const {
    return std::formatter<std::string_view>::format(format_as(value), context);
  }
};

}  // namespace tulle::detail

template <>
struct std::formatter<tulle::Backend> : tulle::detail::TextFormatter {};
template <>
struct std::formatter<tulle::Device> : tulle::detail::TextFormatter {};
template <>
struct std::formatter<tulle::DType> : tulle::detail::TextFormatter {};
template <>
struct std::formatter<tulle::Layout> : tulle::detail::TextFormatter {};
template <>
struct std::formatter<tulle::Profiler> : tulle::detail::TextFormatter {};
template <>
struct std::formatter<tulle::Tensor> : tulle::detail::TextFormatter {};
