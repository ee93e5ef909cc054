#include "tulle/io/internal/safetensors_header.h"

#include <algorithm>
#include <array>
#include <nlohmann/json.hpp>
#include <set>

#include "tulle/io/internal/errors.h"

namespace tulle::io::internal {
namespace {

using Json = nlohmann::json;
using Array = SafetensorsHeader::Array;

constexpr char kMetadataName[] = "__metadata__";
constexpr char kLayoutsKey[] = "tulle.layouts";
constexpr uint64_t kLongestHeader = 100'000'000;  // The format's own limit.

// A type is written under the first name that it has here.
constexpr std::array<NamedType, 14> kSafetensorsTypes = {{
    {"F16", {DType::f16}},
    {"BF16", {DType::bf16}},
    {"F32", {DType::f32}},
    {"F64", {DType::f64}},
    {"I32", {DType::i32}},
    {"I64", {DType::i64}},
    {"C64", {DType::c64}},
    {"BOOL", {DType::boolean}},
    {"I8", {DType::i32, 1}},
    {"I16", {DType::i32, 2}},
    {"U8", {DType::i32, 1, true}},
    {"U16", {DType::i32, 2, true}},
    {"U32", {DType::i64, 4, true}},
    {"U64", {DType::i64, 8, true}},
}};

std::vector<int64_t> sizes_in(const Json& object, const char* key) {
  const Json& list = object.at(key);
  const auto is_size = [](const Json& x) {
    return x.is_number_unsigned() && x.get<int64_t>() >= 0;
  };
  if (!list.is_array() || !std::ranges::all_of(list, is_size))
    refuse("its {} must be a list of whole numbers from 0 to 2^63 - 1", key);
  return list;
}

Array parse_array(const std::string& name, const Json& entry) {
  for (const char* key : {"dtype", "shape", "data_offsets"}) {
    if (!entry.contains(key)) refuse("it has no {}", key);
  }
  const std::string type_name = entry.at("dtype");
  const auto* known = std::ranges::find(kSafetensorsTypes, type_name, &NamedType::name);
  if (known == kSafetensorsTypes.end())
    refuse("Tulle has no type for {}; save it as F16, BF16 or F32", excerpt(type_name));
  const Shape shape = sizes_in(entry, "shape");
  const std::vector<int64_t> offsets = sizes_in(entry, "data_offsets");
  if (offsets.size() != 2) refuse("its data_offsets must be two numbers");
  const int64_t bytes = stored_bytes(shape, known->type);
  if (offsets[1] - offsets[0] != bytes)
    refuse("{} {} takes {} bytes, but its data_offsets are {}", type_name, shape, bytes, offsets);
  return {name, known->type, shape, offsets[0]};
}

// Each entry is taken as the parser ends it. That keeps their order, and shows a repeated name.
void parse_entries(const std::string& text, SafetensorsHeader& header) {
  using Event = Json::parse_event_t;
  std::set<std::string> seen;
  std::string name;
  const auto take = [&](int depth, Event event, const Json& value) {
    if (depth > 3 || (depth > 1 && event == Event::object_start))
      refuse("the header is nested too deeply");
    if (depth != 1 || event == Event::object_start) return true;
    if (event == Event::key) {
      name = value;
      if (!seen.insert(name).second) refuse("the header lists {} twice", excerpt(name));
      return true;
    }
    if (name == kMetadataName && value.is_null()) return false;
    if (event != Event::object_end) refuse("the entry {} is not an object", excerpt(name));
    if (name == kMetadataName) {
      header.metadata = value.get<Metadata>();
    } else {
      header.arrays.push_back(
          within("tensor " + excerpt(name), [&] { return parse_array(name, value); }));
    }
    return false;
  };
  const Json emptied = Json::parse(text, take);
}

void check_coverage(const std::vector<Array>& arrays, int64_t data_bytes) {
  std::vector<std::tuple<int64_t, int64_t, std::string_view>> spans;
  spans.reserve(arrays.size());
  for (const Array& array : arrays)
    spans.emplace_back(array.begin, array.begin + stored_bytes(array.shape, array.type),
                       array.name);
  std::ranges::sort(spans);
  int64_t covered = 0;
  for (const auto& [begin, end, name] : spans) {
    if (begin != covered) {
      refuse("tensor {} starts at byte {} of the data, and the one before it ends at {}",
             excerpt(name), begin, covered);
    }
    covered = end;
  }
  if (covered > data_bytes)
    refuse("the file is cut short: it has {} of its {} bytes of data", data_bytes, covered);
  if (covered < data_bytes) refuse("{} bytes follow the last tensor", data_bytes - covered);
}

void apply_layouts(const Json& layouts, SafetensorsHeader& header) {
  auto complex = layouts.at("c128").get<std::set<std::string>>();
  for (Array& array : header.arrays) {
    if (array.type.dtype != DType::f64 || array.shape.empty() || array.shape.back() != 2) continue;
    if (complex.erase(array.name) == 0) continue;
    array.type = {DType::c128};
    array.shape.pop_back();
  }
  if (!complex.empty()) refuse("{} is not there as pairs of F64", excerpt(*complex.begin()));
  for (const auto& [name, entry] : layouts.at("sparse").get_ref<const Json::object_t&>()) {
    const std::string layout = entry.at("layout");
    if (layout != "coo" && layout != "csr") refuse("the layout {} is unknown", excerpt(layout));
    header.sparse[name] = {layout == "coo" ? Layout::coo : Layout::csr, sizes_in(entry, "shape")};
  }
}

std::string header_text(const SafetensorsHeader& header) {
  Json layouts = {{"c128", Json::array()}, {"sparse", Json::object()}};
  for (const auto& [name, sparse] : header.sparse)
    layouts["sparse"][name] = {{"layout", format_as(sparse.layout)}, {"shape", sparse.shape}};

  // A JSON object would sort the names, so the entries are joined here.
  std::vector<std::string> entries;
  const auto add = [&](const std::string& name, const Json& entry) {
    entries.push_back(Json(name).dump() + ":" + entry.dump());
  };
  for (Array array : header.arrays) {
    if (array.name == kMetadataName) refuse("no tensor may be named {}", kMetadataName);
    if (array.type.dtype == DType::c128) {
      layouts["c128"].push_back(array.name);
      array.type = {DType::f64};
      array.shape.push_back(2);
    }
    const auto* known = std::ranges::find(kSafetensorsTypes, array.type.dtype, &NamedType::dtype);
    const int64_t end = array.begin + stored_bytes(array.shape, array.type);
    add(array.name,
        {{"dtype", known->name}, {"shape", array.shape}, {"data_offsets", {array.begin, end}}});
  }
  Metadata metadata = header.metadata;
  if (metadata.contains(kLayoutsKey)) refuse("the metadata key {} is reserved", kLayoutsKey);
  if (!layouts["c128"].empty() || !header.sparse.empty()) metadata[kLayoutsKey] = layouts.dump();
  if (!metadata.empty()) add(kMetadataName, metadata);
  return fmt::format("{{{}}}", fmt::join(entries, ","));
}

}  // namespace

SafetensorsHeader SafetensorsHeader::read(ByteSource& source) {
  std::array<char, 8> start = {};
  source.read(start.data(), start.size());
  const auto length = std::bit_cast<uint64_t>(start);
  if (length > kLongestHeader && start[0] == 'P' && start[1] == 'K')
    refuse("this is a zip archive, such as torch.save writes, and not a safetensors file");
  if (length > kLongestHeader)
    refuse("this is not a safetensors file: its header would take {} bytes", length);
  if (std::cmp_greater(length, source.bytes_left()))
    refuse("the file is cut short: it has {} of its {} bytes of header", source.bytes_left(),
           length);
  std::string text(length, '\0');
  source.read(text.data(), std::ssize(text));
  if (!text.starts_with('{'))
    refuse("this is not a safetensors file: its header is no JSON object");

  SafetensorsHeader header;
  try {
    parse_entries(text, header);
    check_coverage(header.arrays, source.bytes_left());
    if (const auto layouts = header.metadata.extract(kLayoutsKey))
      within(kLayoutsKey, [&] { apply_layouts(Json::parse(layouts.mapped()), header); });
  } catch (const Json::exception& error) {
    refuse("the header is malformed: {:.200?}", std::string_view(error.what()));
  }
  return header;
}

std::string SafetensorsHeader::bytes() const {
  std::string text;
  try {
    text = header_text(*this);
  } catch (const Json::exception& error) {
    refuse("names and metadata must be UTF-8: {}", error.what());
  }
  text.resize((text.size() + 7) / 8 * 8, ' ');  // So that the data is aligned.
  if (text.size() > kLongestHeader)
    refuse("the header takes {} bytes, and the format allows {}", text.size(), kLongestHeader);
  const auto length = std::bit_cast<std::array<char, 8>>(uint64_t{text.size()});
  return std::string(length.begin(), length.end()) + text;
}

}  // namespace tulle::io::internal
