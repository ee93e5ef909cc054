#include "tulle/io/numpy.h"

#include "tests/io/samples.h"
#include "tests/support/fixtures.h"

namespace tulle::test {
namespace {

TULLE_DEVICE_SUITE(NumpyOn);

Tensor read(const std::string& bytes) { return io::read_npy(write_file("a.npy", bytes)); }

NamedTensors read_archive(const std::vector<ZipEntry>& entries) {
  return io::read_npz(write_file("a.npz", zip_file(entries)));
}

std::string list(const std::vector<int32_t>& values) {
  return npy_file("<i4", "(" + std::to_string(values.size()) + ",)", raw(values));
}

Tensor read_sparse(const std::string& format, const std::vector<int32_t>& shape,
                   const std::vector<int32_t>& offsets, const std::vector<int32_t>& indices) {
  return io::read_scipy_npz(
      write_file("m.npz", zip_file({{"format.npy", npy_file("|S3", "()", format)},
                                    {"shape.npy", list(shape)},
                                    {"indptr.npy", list(offsets)},
                                    {"indices.npy", list(indices)},
                                    {"data.npy", list({1, 2, 4})}})));
}

TEST_P(NumpyOn, ArraysComeBackAsTheyWere) {
  NamedTensors tensors = {{"scalar", here(ones({}))}, {"caf\u00E9/none", here(ones({0, 2}))}};
  for (size_t type = 0; type < kDTypeCount; ++type) {
    const auto dtype = static_cast<DType>(type);
    if (dtype == DType::bf16) continue;
    tensors.push_back({std::string(format_as(dtype)),
                       transpose(cast(here(9 * randn({2, 3}, DType::c128)), dtype))});
  }
  const auto expect_same = [](const Tensor& got, const Tensor& expected) {
    EXPECT_EQ(got.dtype(), expected.dtype());
    EXPECT_TRUE(near(got, expected, 0));
  };
  for (const auto& [name, x] : tensors) {
    io::write_npy(scratch_path("a.npy"), x);
    expect_same(io::read_npy(scratch_path("a.npy")), x);
    expect_same(io::map_npy(scratch_path("a.npy")), x);
  }
  for (const bool compressed : {false, true}) {
    io::write_npz(scratch_path("a.npz"), tensors, {.compressed = compressed});
    const NamedTensors back = io::read_npz(scratch_path("a.npz"));
    ASSERT_EQ(back.size(), tensors.size());
    for (const auto& [name, x] : tensors) expect_same(find(back, name), x);
  }
  io::write_npz(scratch_path("a.npz"), {});
  EXPECT_TRUE(io::read_npz(scratch_path("a.npz")).empty());
}

TEST_P(NumpyOn, SparseMatricesComeBackInEachFormat) {
  using Format = io::ScipyFormat;
  const auto path = scratch_path("m.npz");
  const Tensor a = here(csr<float>({3, 4}, {0, 2, 2, 3}, {1, 3, 0}, {1, 0, 3}));
  for (const Tensor& x : {a, cast_indices(to_coo(a), DType::i32), here(to_csr(zeros({2, 5})))}) {
    for (const Format format : {Format::csr, Format::csc, Format::coo}) {
      io::write_scipy_npz(path, x, {.format = format});
      const Tensor back = io::read_scipy_npz(path);
      EXPECT_EQ(back.layout(), format == Format::coo ? Layout::coo : Layout::csr);
      EXPECT_EQ(back.index_dtype(), x.index_dtype());
      EXPECT_TRUE(same_entries(*back.pattern(), *x.pattern()));
      EXPECT_EQ(numbers(back), numbers(x));
    }
  }
  const Tensor cube = reshape(a, {3, 2, 2});
  io::write_scipy_npz(path, cube);
  EXPECT_TRUE(near(io::read_scipy_npz(path), cube, 0));
}

TEST(Numpy, WritesTheFormatsBytes) {
  io::write_npy(scratch_path("a.npy"), tensor<int32_t>({2}, {5, 6}));
  EXPECT_EQ(read_file(scratch_path("a.npy")), list({5, 6}));
}

TEST(Numpy, ReadsEitherOrderOfBytesAndOfDimensions) {
  const std::string by_columns = npy_file("<f4", "(2, 3)", raw<float>({1, 4, 2, 5, 3, 6}), true);
  EXPECT_EQ(numbers(read(by_columns)), (Doubles{1, 2, 3, 4, 5, 6}));
  EXPECT_TRUE(read(by_columns).is_contiguous());
  EXPECT_EQ(numbers(io::map_npy(write_file("b.npy", by_columns))), (Doubles{1, 2, 3, 4, 5, 6}));
  EXPECT_EQ(integers(read(npy_file(">i2", "(2L,)", "\xFF\xFE\1\2"))), (Integers{-2, 258}));
  EXPECT_EQ(read(npy_file(">c8", "()", raw<uint8_t>({0x3F, 0x80, 0, 0, 0x40, 0, 0, 0})))
                .item<std::complex<float>>(),
            std::complex<float>(1, 2));
}

TEST(Numpy, AMapAllocatesNothingAndOutlivesItsName) {
  const auto path = scratch_path("a.npy");
  io::write_npy(path, ones({1000, 100}));
  Tensor mapped;
  EXPECT_EQ(peak_bytes(Device::cpu(), [&] { mapped = io::map_npy(path); }), 0U);
  io::write_npy(path, zeros({1}));
  EXPECT_EQ(sum(mapped).item<float>(), 100'000);
  EXPECT_ERROR(io::map_npy(write_file("b.npy", npy_file("|u1", "()", "a"))), "use read_npy");
}

TEST(Numpy, AMalformedFileIsRefusedWithItsCause) {
  EXPECT_ERROR(read("1,2,3,4,5\n"), "a.npy: this is not an .npy file");
  EXPECT_ERROR(read("\x80\4\x95 pickle"), "pickled");
  EXPECT_ERROR(read(npy_file("|O", "(1,)", "\x80\4")), "pickled");
  EXPECT_ERROR(read(npy_file("<U1", "()", "abcd")), "holds text");
  EXPECT_ERROR(read(npy_file("<M8[s]", "()", "abcdefgh")), "no type for \"<M8[s]\"");
  EXPECT_ERROR(read(npy_file("<f4", "(1 1)", "abcd")), "a comma is expected");
  EXPECT_ERROR(read(npy_file("<f4", "(-1,)", "abcd")), "negative size");
  EXPECT_ERROR(read(list({1}) + list({2})), "132 bytes follow the array");
  const std::string whole = list({1, 2});
  for (size_t size = 0; size < whole.size(); ++size)
    EXPECT_ERROR(read(whole.substr(0, size)), "cut short");

  EXPECT_ERROR(read_archive({{"a.npy", npy_file("|O", "()", "")}}),
               "a.npz: array \"a\": ", "pickled");
  EXPECT_ERROR(read_archive({{"a.npy", whole}, {"a.npy", whole}}), "twice");
  EXPECT_ERROR(read_archive({{"a.txt", ""}}), "\"a.txt\" is not an .npy file");
  std::string archive = zip_file({{"a.npy", whole}});
  EXPECT_ERROR(io::read_npz(write_file("a.npz", archive.substr(0, archive.size() - 1))),
               "cut short");
  archive[archive.find(whole) + whole.size() - 1] = 'x';
  EXPECT_ERROR(io::read_npz(write_file("a.npz", archive)), "damaged");
}

TEST(Numpy, AClaimThatTheFileCannotHoldAllocatesNothing) {
  const std::string large = npy_file("<f4", "(1000000000,)", "");
  const auto claim = static_cast<uint32_t>(large.size() + 4'000'000'000);
  EXPECT_EQ(peak_bytes(Device::cpu(),
                       [&] {
                         EXPECT_ERROR(read(large), "cut short");
                         EXPECT_ERROR(read_archive({{"a.npy", large, true}}), "cut short");
                         EXPECT_ERROR(read_archive({{"a.npy", large, false, claim}}),
                                      "more than the file can hold");
                         EXPECT_ERROR(read_archive({{"a.npy", large, true, claim}}),
                                      "more than the file can hold");
                       }),
            0U);
  io::write_npz(scratch_path("a.npz"), {{"a", zeros({1'000'000})}}, {.compressed = true});
  EXPECT_LT(std::filesystem::file_size(scratch_path("a.npz")), 5000U);
  EXPECT_EQ(io::read_npz(scratch_path("a.npz"))[0].tensor.numel(), 1'000'000);
}

TEST(Numpy, ChosenArraysAreReadPastThoseThatCannotBe) {
  const auto path =
      write_file("a.npz", zip_file({{"a.npy", npy_file("|O", "()", "")}, {"b.npy", list({3})}}));
  EXPECT_EQ(integers(find(io::read_npz(path, {"b"}), "b")), Integers{3});
  EXPECT_ERROR(io::read_npz(path, {"c"}), "array \"c\": the archive does not hold it");
}

TEST(Numpy, TextIsReadApartFromNumbers) {
  using Strings = std::vector<std::string>;
  const std::string names = npy_file("<U2", "(3,)", raw<int32_t>({'a', 0, 0xE9, 0x1F600, 0, 0}));
  const auto path = write_file("a.npz", zip_file({{"who.npy", names}, {"y.npy", list({3})}}));
  ASSERT_EQ(io::read_npz(path).size(), 1U);
  EXPECT_EQ(integers(find(io::read_npz(path), "y")), Integers{3});
  EXPECT_EQ(io::read_npz_text(path, "who"), (Strings{"a", "\u00E9\U0001F600", ""}));
  EXPECT_ERROR(io::read_npz(path, {"who"}), "read_npz_text");
  EXPECT_ERROR(io::read_npz_text(path, "y"), "not text");

  const auto text = [](const std::string& bytes) {
    return io::read_npy_text(write_file("a.npy", bytes));
  };
  EXPECT_EQ(text(npy_file("|S1", "(2, 3)", "adbecf", true)),
            (Strings{"a", "b", "c", "d", "e", "f"}));
  EXPECT_EQ(text(npy_file(">U1", "()", raw<char>({0, 0, 0, 'z'}))), Strings{"z"});
  EXPECT_ERROR(text(npy_file("<U1", "()", "abcd")), "not valid Unicode");
  EXPECT_ERROR(text(npy_file("|S0", "(9000000000,)", "")), "no type");
  EXPECT_ERROR(text(npy_file("|S9", "(9000000000,)", "")), "cut short");
}

TEST(Scipy, FindsAMatrixAmongOtherArrays) {
  const auto archive = [](const std::vector<std::string>& prefixes) {
    std::vector<ZipEntry> entries = {{"labels.npy", list({0})}};
    for (int32_t value = 0; const std::string& prefix : prefixes) {
      entries.append_range(std::vector<ZipEntry>{{prefix + "shape.npy", list({1, 2})},
                                                 {prefix + "indptr.npy", list({0, 1})},
                                                 {prefix + "indices.npy", list({1})},
                                                 {prefix + "data.npy", list({++value})}});
    }
    return write_file("g.npz", zip_file(entries));
  };
  EXPECT_EQ(numbers(to_dense(io::read_scipy_npz(archive({"links_"})))), (Doubles{0, 1}));
  EXPECT_EQ(numbers(io::read_scipy_npz(archive({"attr_", "adj_"}))), Doubles{2});
  EXPECT_EQ(numbers(io::read_scipy_npz(archive({"attr_matrix.", "adj_matrix."}))), Doubles{2});
  EXPECT_EQ(numbers(io::read_scipy_npz(archive({"attr_", "adj_"}), "attr")), Doubles{1});
  EXPECT_ERROR(io::read_scipy_npz(archive({"a_", "b_"})), "sparse matrices: \"a\", \"b\"");
  EXPECT_ERROR(io::read_scipy_npz(archive({})), "no sparse matrix; use read_npz");
}

TEST(Scipy, ReadsItsLayoutsAndChecksTheirIndices) {
  EXPECT_EQ(numbers(to_dense(read_sparse("csr", {2, 3}, {0, 2, 3}, {2, 2, 0}))),
            (Doubles{0, 0, 3, 4, 0, 0}));
  EXPECT_EQ(numbers(to_dense(read_sparse("csc", {3, 2}, {0, 2, 3}, {2, 0, 0}))),
            (Doubles{2, 4, 0, 0, 1, 0}));
  EXPECT_EQ(numbers(to_dense(read_sparse("csr", {4}, {0, 3}, {0, 1, 3}))), (Doubles{1, 2, 0, 4}));
  EXPECT_ERROR(read_sparse("csr", {2, 2}, {0, 2, 3}, {0, 2, 0}), "m.npz: ", "out of range");
  EXPECT_ERROR(read_sparse("csr", {2'000'000'000, 3}, {0, 2, 3}, {0, 2, 0}), "row offsets");
  EXPECT_ERROR(read_sparse("bsr", {2, 3}, {0, 2, 3}, {0, 2, 0}), "\"bsr\" is not read");
  EXPECT_ERROR(io::read_npz(scratch_path("m.npz")), "use read_scipy_npz");
}

TEST(Numpy, AFailedWriteLeavesTheOldFileAlone) {
  const auto path = write_file("a", "old");
  EXPECT_ERROR(io::write_npy(path, ones({1}, DType::bf16)), "cannot be written: NumPy has no bf16");
  EXPECT_ERROR(io::write_npy(path, identity(2)), "use write_scipy_npz");
  EXPECT_ERROR(io::write_npz(path, {{"x", ones({1})}, {"x", ones({1})}}),
               "two arrays need the name");
  EXPECT_ERROR(io::write_scipy_npz(path, ones({2, 2})), "use write_npy or to_csr");
  EXPECT_ERROR(io::write_scipy_npz(path, identity(2, DType::f16)), "SciPy has no f16");
  EXPECT_EQ(read_file(path), "old");
  EXPECT_EQ(std::distance(std::filesystem::directory_iterator(path.parent_path()), {}), 1);
}

}  // namespace
}  // namespace tulle::test
