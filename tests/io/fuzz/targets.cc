#include "tests/io/fuzz/targets.h"

#include <sys/mman.h>
#include <unistd.h>

#include <cmath>
#include <set>
#include <stdexcept>

#include "tests/io/samples.h"
#include "tulle/core/error.h"
#include "tulle/core/pattern.h"
#include "tulle/io/edge_list.h"
#include "tulle/io/integer_list.h"
#include "tulle/io/matrix_market.h"
#include "tulle/io/node_table.h"
#include "tulle/io/numpy.h"
#include "tulle/io/safetensors.h"
#include "tulle/ops/convert.h"

namespace tulle::test {
namespace {

using Path = std::filesystem::path;
using Strings = std::vector<std::string>;

void promise(bool is_kept, const std::string& what) {
  if (!is_kept) throw std::logic_error("a broken promise: " + what);
}

// Copying the values has the sanitizer look at each.
void inspect(const Tensor& x) {
  clone(x);
  if (!x.is_sparse()) return;
  std::vector<int32_t> previous;
  for (int64_t i = 0; i < x.nnz(); ++i) {
    std::vector<int32_t> place;
    for (const Coordinates& list : x.pattern()->coordinates()) {
      promise(list[i] >= 0 && list[i] < x.shape()[place.size()], "indices are in range");
      place.push_back(list[i]);
    }
    promise(previous < place, "entries are sorted and distinct");
    previous = place;
  }
}

bool are_distinct(const Strings& names) {
  return std::set(names.begin(), names.end()).size() == names.size();
}

bool bit(uint8_t options, int place) { return ((options >> place) & 1) != 0; }

// Each file under each of the options.
Strings seeds(const std::vector<uint8_t>& options, const Strings& files) {
  Strings inputs;
  for (const uint8_t choice : options) {
    for (const std::string& file : files) inputs.push_back(static_cast<char>(choice) + file);
  }
  return inputs;
}

io::TableOptions table_options(uint8_t options) {
  if (!bit(options, 7)) return {};
  return {.delimiter = bit(options, 0) ? ' ' : ',',
          .decimal_mark = bit(options, 1) ? ',' : '.',
          .header = bit(options, 2),
          .skip_lines = bit(options, 3) ? 1 : 0,
          .comments = bit(options, 4) ? "#" : "",
          .encoding = "windows-1252"};
}

FuzzTarget matrix_market() {
  const std::string banner = "%%MatrixMarket matrix ";
  return {"matrix_market",
          seeds({15, 7},
                {banner + "coordinate real general\n% note\n3 4 4\n3 1 -1.5e-3\n1 2 2\n1 1 "
                          "0.12345678901234567\n1 2 1D2\n",
                 banner + "coordinate integer skew-symmetric\r\n3 3 2\r\n2 1 7\r\n2 3 -8\r\n",
                 banner + "coordinate pattern symmetric\n2000000000 2000000000 2\n9 9\n77777 1\n",
                 banner + "array complex hermitian\n2 2\n1 0\n2 3\n4 0\n",
                 "%%MatrixMarket vector coordinate real general\n5 2\n4 inf\n2 .5"}),
          [](const Path& path, uint8_t options) {
            const size_t type = options % 16;
            inspect(type < kDTypeCount ? io::read_matrix_market(path, static_cast<DType>(type))
                                       : io::read_matrix_market(path));
          }};
}

FuzzTarget integer_list() {
  return {"integer_list", seeds({0, 1}, {"# labels\n3\n\n-1\r\n4.000e+00\n", "\xEF\xBB\xBF+7"}),
          [](const Path& path, uint8_t options) {
            const io::IntegerRules rules =
                bit(options, 0) ? io::IntegerRules{-1, 9} : io::IntegerRules{};
            for (const int64_t x : io::read_integers(path, rules).to_vector<int64_t>())
              promise(x >= rules.min && x <= rules.max, "numbers are in range");
          }};
}

FuzzTarget edge_list() {
  Strings inputs =
      seeds({0x02, 0x07, 0x54},
            {"# From\tTo\n1\t2\n2\t30\n30\t1\n1\t2\n", "a b 0.5\nb c 2 # note\n",
             std::string(
                 "\xEF\xBB\xBFsep=;\r\nLinks;;;\r\nSource;Target;Weight;\r\na;\"b\n\"\"c\";1.234,5;"
                 "\r\n;;;"),
             ",to,from,kind\n0,a,b,x\n1,\"b\",c,y\n",
             std::string("\xFF\xFE"
                         "1\0,\0"
                         "2\0",
                         8)});
  inputs.append_range(seeds(
      {0x02, 0x07},
      {"% bip posweighted\n% 2 2 3\n1 1 4\n2 1 5\n", "1::1::5::978000000\n2::1::3::978000000\n",
       "a likes b\nb knows c\n", ":START_ID(A),weight:int,:END_ID(B),:TYPE\n1,2,1,r\n"}));
  return {"edge_list", inputs, [](const Path& path, uint8_t choice) {
            io::EdgeListOptions options = {.table = table_options(choice)};
            if (bit(choice, 4)) options.ids = Strings{"a", "b", "1", "2"};
            options.unknown = static_cast<io::UnknownNode>((choice >> 5) % 4 % 3);
            const io::EdgeList graph =
                io::read_edge_list(path, static_cast<io::Direction>(choice % 2),
                                   static_cast<io::RepeatedEdge>((choice >> 1) % 8 % 5), options);
            inspect(graph.adjacency);
            promise(graph.adjacency.shape() == Shape(2, std::ssize(graph.ids)), "a node has an id");
            promise(graph.interactions.defined()
                        ? are_distinct(graph.source_ids) && are_distinct(graph.target_ids)
                        : are_distinct(graph.ids),
                    "ids are distinct");
            for (const float x : graph.adjacency.values().to_vector<float>())
              promise(std::isfinite(x), "weights are finite");
          }};
}

FuzzTarget node_table() {
  return {
      "node_table",
      seeds({0x01, 0x0F}, {"id,x,y,label\na,1,2.5,cat\n\"b,\nc\",-3,1e2,\nd,TRUE,0,dog\n",
                           "Nodes;;;\r\n\r\nID;x;y;Label\r\n1;1,234;1 000,5;cat\r\n2;0;0;dog\r\n",
                           "# id x y label\n7 1 2 cat\n8 3 4 dog\n"}),
      [](const Path& path, uint8_t choice) {
        io::NodeTableOptions options = {.table = table_options(choice)};
        if (bit(choice, 0)) options.label = bit(choice, 4) ? "3" : "label";
        if (bit(choice, 1)) options.fill = 0;
        if (bit(choice, 2)) options.features = Strings{"y", "x"};
        if (bit(choice, 3)) options.classes = Strings{"dog", "cat"};
        if (bit(choice, 5)) options.ignored = {"x"};
        options.label_may_be_absent = bit(choice, 6);
        const io::NodeTable table = io::read_node_table(path, options);
        const Shape shape = {std::ssize(table.ids), std::ssize(table.feature_names)};
        promise(table.features.shape() == shape, "rows and columns have names");
        promise(are_distinct(table.ids) && are_distinct(table.classes), "names are distinct");
        for (const float x : table.features.to_vector<float>())
          promise(std::isfinite(x), "features are finite");
        for (const int64_t x : table.labels.to_vector<int64_t>())
          promise(x >= -1 && x < std::ssize(table.classes), "a label is a class");
      }};
}

FuzzTarget npy() {
  Strings inputs = seeds({0, 1}, {npy_file("<f4", "(2, 3)", raw<float>({1, 2, 3, 4, 5, 6}), true),
                                  npy_file("|b1", "(2,)", "\1\1"), npy_file("<c16", "(0, 5)", "")});
  for (const char* descr : {">u2", ">c8", "<u8"})
    inputs.push_back('\0' + npy_file(descr, descr[2] == '2' ? "(4L,)" : "()", "abcdefgh"));
  return {"npy", inputs, [](const Path& path, uint8_t options) {
            inspect(bit(options, 0) ? io::map_npy(path) : io::read_npy(path));
          }};
}

FuzzTarget npz() {
  const std::string array = npy_file("<i2", "(2, 2)", raw<int16_t>({1, 2, 3, 4}));
  const std::string text = npy_file("<U1", "(1, 2)", raw<int32_t>({'a', 0xE9}), true);
  Strings inputs = seeds({0}, {zip_file({{"a.npy", array}, {"b.npy", array, true}}), zip_file({})});
  inputs.push_back('\1' + zip_file({{"t.npy", text}}));
  return {"npz", inputs, [](const Path& path, uint8_t options) {
            if (bit(options, 0)) io::read_npz_text(path, "t");
            for (const NamedTensor& x : io::read_npz(path)) inspect(x.tensor);
          }};
}

// The input is the archive's members, each as "@@name=bytes".
FuzzTarget scipy() {
  const auto list = [](const std::vector<int32_t>& values) {
    return npy_file("<i4", "(" + std::to_string(values.size()) + ",)", raw(values));
  };
  const auto matrix = [&](const std::string& format, const std::string& indices) {
    return "@@format=" + npy_file("|S3", "()", format) + "@@shape=" + list({2, 2}) +
           "@@data=" + list({5, 6, 7}) + indices;
  };
  const std::string rows = "@@indptr=" + list({0, 2, 3}) + "@@indices=" + list({1, 0, 1});
  const std::string coords = npy_file("<i8", "(2, 3)", raw<int64_t>({1, 0, 1, 1, 0, 1}));
  return {"scipy",
          seeds({0}, {matrix("csr", rows), matrix("csc", rows), matrix("coo", "@@coords=" + coords),
                      matrix("coo", "@@row=" + list({1, 0, 1}) + "@@col=" + list({0, 0, 1}))}),
          [](const Path& path, uint8_t) { inspect(io::read_scipy_npz(path)); },
          [](std::string_view input) {
            std::vector<ZipEntry> entries;
            while (input.size() > 2) {
              const std::string_view member = input.substr(2, input.find("@@", 2) - 2);
              const size_t split = member.find('=');
              entries.push_back({std::string(member.substr(0, split)) + ".npy",
                                 std::string(member.substr(split + 1))});
              input.remove_prefix(member.size() + 2);
            }
            return zip_file(entries);
          }};
}

// The input is the header, a zero byte and the data, so that the header may change its length.
FuzzTarget safetensors() {
  const std::string dense = R"({"a":{"dtype":"U8","shape":[2,2],"data_offsets":[2,6]},)"
                            R"("b":{"dtype":"BF16","shape":[],"data_offsets":[0,2]},)"
                            R"("__metadata__":{"k":"v"}})";
  const auto sparse = [](const std::string& layout, const std::string& indices) {
    return R"({"m.values":{"dtype":"F64","shape":[1,2],"data_offsets":[0,16]},)" + indices +
           R"(,"__metadata__":{"tulle.layouts":"{\"c128\":[\"m.values\"],)" +
           R"(\"sparse\":{\"m\":{\"layout\":\")" + layout + R"(\",\"shape\":[1,9]}}}"}})" + '\0' +
           raw<double>({1, 2});
  };
  const std::string coo = R"("m.indices":{"dtype":"I8","shape":[2,1],"data_offsets":[16,18]})";
  const std::string csr = R"("m.crows":{"dtype":"I8","shape":[2],"data_offsets":[16,18]},)"
                          R"("m.cols":{"dtype":"I8","shape":[1],"data_offsets":[18,19]})";
  return {
      "safetensors",
      seeds({0}, {dense + '\0' + "abcdef", sparse("coo", coo) + raw<char>({0, 4}),
                  sparse("csr", csr) + raw<char>({0, 1, 4}), safetensors_file(dense, "abcdef")}),
      [](const Path& path, uint8_t) {
        const io::Safetensors file = io::read_safetensors(path);
        for (const NamedTensor& x : file.tensors) inspect(x.tensor);
        promise(io::read_safetensors_metadata(path) == file.metadata, "the metadata is the same");
      },
      [](std::string_view input) {
        const size_t split = input.find('\0');
        if (!input.starts_with('{') || split == std::string_view::npos) return std::string(input);
        return safetensors_file(std::string(input.substr(0, split)),
                                std::string(input.substr(split + 1)));
      }};
}

}  // namespace

bool FuzzTarget::accepts(std::string_view input) const {
  if (input.empty()) return false;
  static const int descriptor = memfd_create("input", 0);
  static const std::string path = "/proc/self/fd/" + std::to_string(descriptor);
  const std::string bytes = pack ? pack(input.substr(1)) : std::string(input.substr(1));
  if (pwrite(descriptor, bytes.data(), bytes.size(), 0) != std::ssize(bytes) ||
      ftruncate(descriptor, std::ssize(bytes)) != 0) {
    throw std::runtime_error("the input cannot be written");
  }
  try {
    read(path, static_cast<uint8_t>(input[0]));
    return true;
  } catch (const Error& error) {
    const std::string message = error.what();
    promise(message.starts_with(path + ":"), "an error names the file: " + message);
    // A message may quote the file, and a fuzzer soon learns these words.
    const auto has_words = [](const std::string& text) { return text.contains("out of memory"); };
    promise(!has_words(message) || has_words(bytes), "claims are checked: " + message);
    return false;
  }
}

const std::vector<FuzzTarget>& fuzz_targets() {
  static const std::vector<FuzzTarget> targets = {matrix_market(), integer_list(), edge_list(),
                                                  node_table(),    npy(),          npz(),
                                                  scipy(),         safetensors()};
  return targets;
}

}  // namespace tulle::test
