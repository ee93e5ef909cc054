#include "tulle/io/internal/table/sides.h"

#include <algorithm>
#include <array>
#include <ranges>
#include <vector>

#include "tulle/io/internal/table/cells.h"
#include "tulle/io/internal/table/dialects.h"

namespace tulle::io::internal {
namespace {

// A role, such as a friend, is one node's place beside another of its own kind. Some are only ever
// people's, and an end, such as a target, may be of any kind.
enum class Noun : uint8_t { person, thing, role, person_role, end, unknown };

constexpr auto kPersonNouns = std::to_array<std::string_view>(
    {"user",    "usr",      "uid",     "customer", "cust",       "client",   "member",   "visitor",
     "session", "reviewer", "rater",   "reader",   "viewer",     "listener", "shopper",  "person",
     "author",  "actor",    "student", "patient",  "player",     "account",  "playlist", "basket",
     "order",   "employee", "worker",  "voter",    "subscriber", "developer"});
constexpr auto kThingNouns = std::to_array<std::string_view>(
    {"item",    "iid",     "product",  "prod",      "sku",      "asin",     "parentasin", "stock",
     "movie",   "film",    "show",     "anime",     "video",    "book",     "isbn",       "song",
     "track",   "album",   "artist",   "game",      "app",      "article",  "paper",      "news",
     "post",    "content", "document", "recipe",    "joke",     "business", "restaurant", "hotel",
     "venue",   "poi",     "place",    "course",    "question", "job",      "ad",         "tag",
     "genre",   "group",   "repo",     "subreddit", "drug",     "gene",     "protein",    "disease",
     "project", "company", "store",    "event",     "skill",    "topic"});
constexpr auto kRoleNouns = std::to_array<std::string_view>(
    {"connection", "neighbor", "neighbour", "partner",    "peer",   "other",  "parent",
     "child",      "mention",  "reference", "cite",       "cited",  "citing", "citation",
     "link",       "related",  "similar",   "alsobought", "next",   "left",   "right",
     "first",      "second",   "home",      "away",       "winner", "loser"});
constexpr auto kPersonRoleNouns = std::to_array<std::string_view>(
    {"friend", "follow", "follower", "followee", "followed", "following", "contact", "manager",
     "sender", "receiver", "recipient", "referrer", "trustee", "coauthor", "collaborator",
     "opponent", "buyer", "seller", "supervisor"});
constexpr auto kEndNouns = std::to_array<std::string_view>(
    {"source", "target", "src", "dst", "from", "origin", "destination", "dest", "start", "end",
     "head", "tail", "subject", "object", "to"});

bool is_role(Noun noun) {
  return noun == Noun::role || noun == Noun::person_role || noun == Noun::end;
}

std::string bare_name(std::string_view column) {
  const TypedName typed = typed_name(column);
  return folded(typed.type.empty() ? column : typed.name);
}

// "User-ID", "user_idx", "id_user" and "user_id:token" all give "user".
std::string stem_of(std::string_view column) {
  std::string stem = bare_name(column);
  if (stem == "id" || stem == "uid" || stem == "iid") return stem;
  if (stem.starts_with("id")) return stem.substr(2);
  for (const std::string_view ending :
       {"id", "ids", "idx", "index", "key", "code", "no", "number", "name", "title"}) {
    if (stem.ends_with(ending) && stem != ending)
      return stem.substr(0, stem.size() - ending.size());
  }
  return stem;
}

Noun noun_of(std::string_view stem) {
  const auto is_in = [&](std::span<const std::string_view> nouns) {
    return std::ranges::contains(nouns, stem) ||
           (stem.ends_with('s') && std::ranges::contains(nouns, stem.substr(0, stem.size() - 1)));
  };
  if (is_in(kPersonNouns)) return Noun::person;
  if (is_in(kThingNouns)) return Noun::thing;
  if (is_in(kRoleNouns)) return Noun::role;
  if (is_in(kPersonRoleNouns)) return Noun::person_role;
  return is_in(kEndNouns) ? Noun::end : Noun::unknown;
}

// "src_user" gives "user".
std::string kind_of(std::string_view column) {
  std::string stem = stem_of(column);
  for (const std::string_view end : kEndNouns) {
    if (stem.starts_with(end) && noun_of(stem.substr(end.size())) != Noun::unknown)
      return stem.substr(end.size());
  }
  return stem;
}

// As "donor_id" and "project_id" may, unlike "caller_id" and "callee_id", or "u_id" and "v_id".
bool may_name_two_kinds(std::string_view source, std::string_view target) {
  constexpr size_t kAlike = 3;
  const std::string a = stem_of(source);
  const std::string b = stem_of(target);
  return bare_name(source).ends_with("id") && bare_name(target).ends_with("id") &&
         std::min(a.size(), b.size()) > kAlike && !a.starts_with(b.substr(0, kAlike)) &&
         !a.ends_with(b.substr(b.size() - kAlike));
}

}  // namespace

Sides sides_named_by(std::string_view source, std::string_view target) {
  const TypedName start = typed_name(source);
  const TypedName end = typed_name(target);
  if (start.type.ends_with("id") && end.type.ends_with("id"))
    return start.id_space == end.id_space ? Sides::one : Sides::two;
  const std::array stems = {kind_of(source), kind_of(target)};
  const std::array nouns = {noun_of(stems[0]), noun_of(stems[1])};
  const auto has = [&](Noun noun) { return std::ranges::contains(nouns, noun); };
  const bool is_one_word = stems[0].contains(stems[1]) || stems[1].contains(stems[0]);
  if (has(Noun::thing) && (has(Noun::person) || has(Noun::person_role))) return Sides::two;
  if (has(Noun::thing) && has(Noun::end)) return Sides::unclear;
  const auto unknown = std::ranges::count(nouns, Noun::unknown);
  if ((unknown == 2 && !may_name_two_kinds(source, target)) ||
      std::ranges::any_of(nouns, is_role) || is_one_word)
    return Sides::one;
  return unknown == 0 && has(Noun::thing) ? Sides::two : Sides::unclear;
}

std::optional<std::pair<size_t, size_t>> find_node_kinds(std::span<const std::string> names) {
  const auto nouns = names | std::views::transform(kind_of) | std::views::transform(noun_of) |
                     std::ranges::to<std::vector>();
  const auto is_known = [](Noun noun) { return noun != Noun::unknown; };
  // A user's id may be followed by the same user's name.
  if (names.size() >= 2 && is_known(nouns[0]) && is_known(nouns[1]) &&
      stem_of(names[0]) != stem_of(names[1]))
    return nouns[0] == Noun::thing && nouns[1] == Noun::person ? std::pair(1UZ, 0UZ)
                                                               : std::pair(0UZ, 1UZ);
  const size_t person = std::ranges::find(nouns, Noun::person) - nouns.begin();
  for (const Noun wanted : {Noun::thing, Noun::person_role, Noun::role, Noun::end}) {
    const size_t other = std::ranges::find(nouns, wanted) - nouns.begin();
    if (person < nouns.size() && other < nouns.size()) return std::pair(person, other);
  }
  return std::nullopt;
}

}  // namespace tulle::io::internal
