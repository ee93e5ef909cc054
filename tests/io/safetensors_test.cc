#include "tulle/io/safetensors.h"

#include <fmt/format.h>

#include "tests/io/samples.h"
#include "tests/support/fixtures.h"

namespace tulle::test {
namespace {

TULLE_DEVICE_SUITE(SafetensorsOn);

std::string bits(const Tensor& x) {
  const Tensor host = contiguous(x.stored_values().to(Device::cpu()));
  return {reinterpret_cast<const char*>(host.data<std::byte>()),
          static_cast<size_t>(host.numel() * size_of(host.dtype()))};
}

io::Safetensors read(const std::string& header, const std::string& data) {
  return io::read_safetensors(write_file("w.safetensors", safetensors_file(header, data)));
}

std::string one(const std::string& dtype, const std::string& shape, int64_t begin, int64_t end) {
  return fmt::format(R"({{"x":{{"dtype":"{}","shape":{},"data_offsets":[{},{}]}}}})", dtype, shape,
                     begin, end);
}

TEST_P(SafetensorsOn, EveryTypeAndLayoutComesBackBitForBit) {
  const Tensor batch = csr<float>({2, 2, 3}, {0, 2, 2, 0, 0, 1}, {0, 2, 1}, {-0.0F, NAN, 3});
  const Tensor huge =
      coo<float>({2'000'000'000, 2'000'000'000}, {{0, 1'999'999'999}, {7, 1}}, {0, 2});
  const Tensors shapes = {randn({3}),
                          transpose(randn({2, 3})),
                          randn({}),
                          zeros({0, 4}),
                          batch,
                          huge,
                          cast_indices(batch, DType::i32),
                          to_coo(randn({3, 2}), 1),
                          to_csr(zeros({2, 2}))};
  NamedTensors tensors = {{"z\u00E9", here(randn({2, 2}, DType::c128))}};
  for (size_t type = 0; type < kDTypeCount; ++type) {
    const auto dtype = static_cast<DType>(type);
    for (Tensor x : shapes) {
      if (is_integer(dtype) && x.is_sparse())  // No integer holds a NaN.
        x = x.with_values(where(isnan(x.values()), 5, x.values()));
      tensors.push_back({std::to_string(tensors.size()), cast(here(x), dtype)});
    }
  }
  const io::Metadata metadata = {{"note", "a \"b\"\n"}, {"", ""}};
  const auto path = scratch_path("w.safetensors");
  io::write_safetensors(path, tensors, metadata);

  const io::Safetensors file = io::read_safetensors(path);
  EXPECT_EQ(file.metadata, metadata);
  EXPECT_EQ(io::read_safetensors_metadata(path), metadata);
  ASSERT_EQ(file.tensors.size(), tensors.size());
  for (size_t i = 0; i < tensors.size(); ++i) {
    const Tensor expected = tensors[i].tensor.to(Device::cpu());
    const Tensor& got = file.tensors[i].tensor;
    EXPECT_EQ(file.tensors[i].name, tensors[i].name);
    ASSERT_EQ(describe(got), describe(expected));
    EXPECT_EQ(bits(got), bits(expected)) << describe(got);
    if (!got.is_sparse()) continue;
    EXPECT_EQ(got.index_dtype(), expected.index_dtype());
    EXPECT_TRUE(same_entries(*got.pattern(), *expected.pattern()));
  }
}

TEST(Safetensors, WritesTheFormatsBytesWithEveryArrayAligned) {
  const auto path = scratch_path("w.safetensors");
  io::write_safetensors(path, {{"b", tensor<bool>({1}, {true})}, {"a", tensor<double>({}, {2})}});
  std::string header = R"({"b":{"data_offsets":[8,9],"dtype":"BOOL","shape":[1]},)"
                       R"("a":{"data_offsets":[0,8],"dtype":"F64","shape":[]}})";
  header.resize(112, ' ');
  EXPECT_EQ(read_file(path), safetensors_file(header, raw<double>({2}) + '\1'));
}

TEST(Safetensors, WidensTheIntegersThatTulleLacks) {
  const auto values = [](const std::string& dtype, const std::string& data) {
    return integers(read(one(dtype, "[2]", 0, std::ssize(data)), data).tensors[0].tensor);
  };
  EXPECT_EQ(values("U8", raw<uint8_t>({255, 1})), (Integers{255, 1}));
  EXPECT_EQ(values("I8", raw<int8_t>({-128, 1})), (Integers{-128, 1}));
  EXPECT_EQ(values("U16", raw<uint16_t>({65535, 1})), (Integers{65535, 1}));
  EXPECT_EQ(values("I16", raw<int16_t>({-300, 1})), (Integers{-300, 1}));
  EXPECT_EQ(values("U32", raw<uint32_t>({UINT32_MAX, 1})), (Integers{UINT32_MAX, 1}));
  EXPECT_EQ(values("U64", raw<uint64_t>({INT64_MAX, 1})), (Integers{INT64_MAX, 1}));
  EXPECT_ERROR(values("U64", raw<uint64_t>({UINT64_MAX, 1})), "18446744073709551615 does not fit");
  EXPECT_ERROR(values("F8_E4M3", "ab"),
               "w.safetensors: tensor \"x\": Tulle has no type for \"F8_E4M3\"");
}

TEST(Safetensors, AMalformedFileIsRefusedWithItsCause) {
  EXPECT_ERROR(io::read_safetensors(scratch_path("none")), "none: cannot be opened");
  EXPECT_ERROR(io::read_safetensors(write_file("w.pt", zip_file({{"a", "b", true}}))),
               "torch.save");
  EXPECT_ERROR(read("[]", ""), "no JSON object");
  EXPECT_ERROR(read("{\"x\":", ""), "the header is malformed");
  EXPECT_ERROR(read("{\"x\":{\"a\":" + std::string(100'000, '['), ""), "nested too deeply");
  EXPECT_ERROR(read(R"({"__metadata__":{},"__metadata__":{}})", ""), "twice");
  EXPECT_ERROR(read(R"({"x":{"dtype":"F32"}})", ""), "it has no shape");
  EXPECT_ERROR(read(one("F32", "[-1]", 0, 4), "abcd"), "whole numbers");
  EXPECT_ERROR(read(one("F32", "[2]", 0, 4), "abcd"), "takes 8 bytes");
  EXPECT_ERROR(read(one("F32", "[1]", 1, 5), "abcde"), "starts at byte 1");
  EXPECT_ERROR(read(one("F32", "[1]", 0, 4), "abcde"), "1 bytes follow the last tensor");
  EXPECT_ERROR(read(one("F32", "[0,4294967296,4294967296]", 0, 0), ""), "too large");
  EXPECT_ERROR(read(one("BOOL", "[1]", 0, 1), "\2"), "a bool is stored as 2");
  EXPECT_EQ(peak_bytes(Device::cpu(),
                       [] {
                         EXPECT_ERROR(read(one("F32", "[1000000000]", 0, 4'000'000'000), "abcd"),
                                      "cut short");
                       }),
            0U);
}

TEST(Safetensors, EveryTruncationIsRefused) {
  const auto path = scratch_path("w.safetensors");
  io::write_safetensors(path, {{"a", identity(2)}});
  const std::string whole = read_file(path);
  for (size_t size = 0; size < whole.size(); ++size)
    EXPECT_ERROR(io::read_safetensors_metadata(write_file("cut", whole.substr(0, size))),
                 "cut short");
}

TEST(Safetensors, AFailedWriteLeavesTheOldFileAlone) {
  const auto path = write_file("w.safetensors", "old");
  const Tensor x = ones({1});
  EXPECT_ERROR(io::write_safetensors(path, {{"a", x}, {"a", identity(1)}}), "need the name \"a\"");
  EXPECT_ERROR(io::write_safetensors(path, {{"a.cols", x}, {"a", identity(1)}}), "\"a.cols\"");
  EXPECT_ERROR(io::write_safetensors(path, {{"a", Tensor()}}), "\"a\" is undefined");
  EXPECT_ERROR(io::write_safetensors(path, {{"\xFF", x}}), "cannot be written", "UTF-8");
  EXPECT_ERROR(io::write_safetensors(path, {{"__metadata__", x}}), "no tensor may be named");
  EXPECT_ERROR(io::write_safetensors(path, {}, {{"tulle.layouts", ""}}), "is reserved");
  EXPECT_EQ(read_file(path), "old");
  EXPECT_EQ(std::distance(std::filesystem::directory_iterator(path.parent_path()), {}), 1);
}

}  // namespace
}  // namespace tulle::test
