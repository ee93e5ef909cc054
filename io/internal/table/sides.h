#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>

// What a header says about the nodes at the two ends of an edge.
namespace tulle::io::internal {

/// Whether the ends are from one set of nodes, or from two such as users and items.
enum class Sides : uint8_t { one, two, unclear };

Sides sides_named_by(std::string_view source, std::string_view target);

/// The places of two names that go together as the ends, such as "userId" and "movieId". A person
/// comes before a thing.
std::optional<std::pair<size_t, size_t>> find_node_kinds(std::span<const std::string> names);

}  // namespace tulle::io::internal
