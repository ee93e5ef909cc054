#include <sys/resource.h>

#include <csignal>
#include <random>

#include "tests/support/fixtures.h"

namespace tulle::test {
namespace {

const std::string kReal = "%%MatrixMarket matrix coordinate real general\n";

Tensor read(const std::string& text, std::optional<DType> dtype = {}) {
  return io::read_matrix_market(write_file("m.mtx", text), dtype);
}

TEST(MatrixMarket, GivesTheSameMatrixHoweverItWasSaved) {
  const Tensor expected = tensor<double>({2, 3}, {0, 1.5, 0, -20, 0, 0});
  for (const std::string& text : {
           kReal + "2 3 2\n1 2 1.5\n2 1 -20\n",
           kReal + "2 3 3\n2 1 -20\n1 2 1\n1 2 .5",
           kReal + "% a comment\n\n  2\t3  2 \n\n1\t2\t+1.5\n% another\n 2 1 -2D+01  % a third\n\n",
           "\xEF\xBB\xBF" + kReal + "2 3 2\r\n1 2 1.5\r\n2 1 -2e1\r\n",
           std::string(
               "%%MATRIXMARKET Matrix Coordinate REAL General\r2 3 2\r1 2 1.5\r2.0 1.0e0 -20\r"),
           std::string(
               "%%MatrixMarket matrix array real general\n2 3\n0\n-20\n1.5\n0\n1e-999\n0\n"),
       }) {
    EXPECT_TRUE(near(read(text), expected, 0)) << text;
  }
}

TEST(MatrixMarket, FillsInSymmetriesAndPatterns) {
  using Complex = std::complex<double>;
  const std::string banner = "%%MatrixMarket matrix ";
  EXPECT_TRUE(near(read(banner + "coordinate pattern symmetric\n2 2 2\n1 2\n2 2\n"),
                   tensor<double>({2, 2}, {0, 1, 1, 1}), 0));
  EXPECT_TRUE(near(read(banner + "coordinate integer skew-symmetric\n2 2 1\n2 1 4\n"),
                   tensor<double>({2, 2}, {0, -4, 4, 0}), 0));
  const Tensor hermitian = tensor<Complex>({2, 2}, {{1, 0}, {2, -3}, {2, 3}, {0, 0}});
  EXPECT_TRUE(
      near(read(banner + "coordinate complex hermitian\n2 2 2\n1 1 1 0\n2 1 2 3\n"), hermitian, 0));
  EXPECT_TRUE(near(read(banner + "array complex hermitian\n2 2\n1 0\n2 3\n0 0\n"), hermitian, 0));
  EXPECT_EQ(describe(read("%%MatrixMarket vector coordinate integer general\n4 1\n3 7\n")),
            "coo i64 [4]");
}

TEST(MatrixMarket, APatternsRepeatedEntryIsStillOne) {
  const std::string banner = "%%MatrixMarket matrix coordinate pattern ";
  for (const DType dtype : {DType::f32, DType::i64}) {
    EXPECT_EQ(numbers(read(banner + "general\n2 2 3\n1 2\n2 2\n1 2\n", dtype)), (Doubles{1, 1}));
    EXPECT_EQ(numbers(read(banner + "symmetric\n2 2 2\n1 2\n2 1\n", dtype)), (Doubles{1, 1}));
    EXPECT_EQ(numbers(read(banner + "skew-symmetric\n2 2 2\n2 1\n2 1\n", dtype)), (Doubles{-1, 1}));
  }
}

TEST(MatrixMarket, AMissingSizeLineIsTakenFromAComment) {
  const Tensor expected = tensor<double>({2, 3}, {0, 1, 0, 1, 0, 0});
  for (const std::string& text : {
           std::string("%MatrixMarket matrix coordinate pattern general\n%2 3 2\n% x\n1 2\n2 1\n"),
           kReal + "% 2 3 2\n1 2 1.0\n2 1 1\n",
           kReal + "%% 2 3 2\r\n2 1 1\r\n1 2 1\r\n",
           kReal + "% 9 9 3\n2 3 2\n1 2 1\n2 1 1\n",
       }) {
    EXPECT_TRUE(near(read(text), expected, 0)) << text;
  }
  EXPECT_ERROR(read(kReal + "% 2 3 4\n1 2 0.5\n"), "the comment on line 2", "1 of its 4 values");
  EXPECT_ERROR(read(kReal + "% 2 2 2\n2 2 2\n1 1 1\n"), "ends after 1 of its 2 values");
}

TEST(MatrixMarket, NamesTheLineAndTheCause) {
  EXPECT_ERROR(io::read_matrix_market(scratch_path("none.mtx")),
               "none.mtx: cannot be opened: No such file");
  EXPECT_ERROR(io::read_matrix_market(scratch_path("")), "Is a directory");
  EXPECT_ERROR(read(""), "m.mtx: the file is empty");
  EXPECT_ERROR(read("1 2 3\n"), "m.mtx:1: this is not a Matrix Market file");
  EXPECT_ERROR(read("\xFF\xFE%"), "m.mtx:1: the text is UTF-16");
  EXPECT_ERROR(read("%%MatrixMarket matrix coordinate float general\n"),
               "m.mtx:1: the banner's field is \"float\"");
  EXPECT_ERROR(read(kReal + "2 2\n"), "m.mtx:2: the size line must give rows, columns, entries");
  EXPECT_ERROR(read(kReal + "3000000000 1 0\n"), "m.mtx:2: ", "too large");
  EXPECT_ERROR(read(kReal + "2 2 2\n1 1 1\n\n0 1 1\n"),
               "m.mtx:5: row 0 is out of range; it must be from 1 to 2");
  EXPECT_ERROR(read(kReal + "2 2 1\n1 1 1,5\n"),
               "m.mtx:3: \"1,5\" is not a number; write decimals with a point");
  EXPECT_ERROR(read(kReal + "2 2 1\n1 1\n"), "m.mtx:3: the line ends before its value");
  EXPECT_ERROR(read(kReal + "2 2 1\n1 1 1 2\n"), "m.mtx:3: \"2\" is more than the banner allows");
  EXPECT_ERROR(read(kReal + "2 2 2\n1 1 1\n"), "m.mtx:3: the file ends after 1 of its 2 values");
  EXPECT_ERROR(read(kReal + "2 2 1\n1 1 1e39\n", DType::f32), "does not fit in f32");
  EXPECT_ERROR(read(kReal + "2 2 2\n1 1 2e9\n1 1 2e9\n", DType::i32), "a sum of repeated entries");
  EXPECT_EQ(read(kReal + "1 1 1\n1 1 7.038531e-26\n", DType::f32).values().item<float>(),
            7.038531e-26F);
  EXPECT_ERROR(read(kReal + "2 2 1\n1 1 0.5\n", DType::i32), "not a whole number");
  EXPECT_ERROR(read("%%MatrixMarket matrix array complex general\n1 1\n1 2\n", DType::f64),
               "cannot be read as f64");
  EXPECT_ERROR(read("%%MatrixMarket matrix coordinate real symmetric\n2 2 2\n1 2 1\n2 1 1\n"),
               "both (1, 2) and (2, 1)");
  EXPECT_ERROR(read(kReal + std::string(5 << 20, '%')), "m.mtx:2: the line is longer than 4 MiB");
}

TEST(MatrixMarket, AllocatesNothingOnAHeadersWord) {
  const size_t peak = peak_bytes(Device::cpu(), [] {
    EXPECT_ERROR(read(kReal + "9 9 999999999999\n1 1 1\n"), "ends after 1 of its 999999999999");
    EXPECT_ERROR(read("%%MatrixMarket matrix array real general\n2000000000 2000000000\n1\n"),
                 "ends after 1");
  });
  EXPECT_LT(peak, 1000U);
}

TEST(MatrixMarket, CountsLinesAcrossBlocksAndThreads) {
  std::string lines;
  for (int i = 0; i < 600'000; ++i) lines += "1 1 1.0\r\n";
  EXPECT_EQ(numbers(read(kReal + "1 1 600000\n" + lines)), Doubles{600'000});
  EXPECT_ERROR(read(kReal + "1 1 600001\n" + lines + "1 1 x\n"), "m.mtx:600003: \"x\"");
  EXPECT_ERROR(read(kReal + "1 1 400000\n" + lines), "m.mtx:400003: there are too many");
}

TEST(MatrixMarket, ReadsBackWhatItWrites) {
  for (const DType dtype :
       {DType::bf16, DType::f32, DType::f64, DType::i64, DType::c64, DType::boolean}) {
    const Tensor x = cast(randn({7, 5}, DType::c128) * 1e3, dtype);
    for (const Tensor& matrix :
         {x, transpose(x), mask_as(x, to_csr(rand({7, 5}) < 0.5)), slice(x, 0, 0, 0)}) {
      for (const std::string name : {"m.mtx", "m.mtx.gz"}) {
        io::write_matrix_market(scratch_path(name), matrix);
        const Tensor back = io::read_matrix_market(scratch_path(name), dtype);
        EXPECT_TRUE(near(back, matrix, 0));
        EXPECT_EQ(back.nnz(), matrix.nnz());
      }
    }
  }
  const std::string zipped = read_file(scratch_path("m.mtx.gz"));
  EXPECT_TRUE(zipped.starts_with("\x1f\x8b"));
  EXPECT_ERROR(read(zipped.substr(0, zipped.size() - 3)), "the gzip data is cut short");
}

TEST(MatrixMarket, AFailedWriteLeavesTheOldFile) {
  const std::filesystem::path path = write_file("m.mtx", "the old file");
  rlimit usual{};
  getrlimit(RLIMIT_FSIZE, &usual);
  const rlimit tight = {1 << 20, usual.rlim_max};
  std::signal(SIGXFSZ, SIG_IGN);
  setrlimit(RLIMIT_FSIZE, &tight);
  const auto result = throws([&] { io::write_matrix_market(path, randn({500, 500})); },
                             {"m.mtx: cannot be written"});
  setrlimit(RLIMIT_FSIZE, &usual);
  EXPECT_TRUE(result);
  EXPECT_EQ(read_file(path), "the old file");
  EXPECT_EQ(std::distance(std::filesystem::directory_iterator(path.parent_path()), {}), 1);
}

TEST(MatrixMarket, DamagedFilesReadOrAreRefused) {
  std::mt19937 random(0);
  int refused = 0;
  for (int round = 0; round < 2000; ++round) {
    std::string text = round % 2 == 0
                           ? "coordinate real symmetric\n3 3 3\n1 1 2\n3 1 -1e2\n3 2 .5\n"
                           : "array integer skew-symmetric\n3 3\n1\n-2\n3\n";
    constexpr std::string_view kBytes = "0123456789 \n\r-.e%\xff";
    text.replace(random() % text.size(), random() % 3, random() % 3,
                 kBytes[random() % kBytes.size()]);
    try {
      EXPECT_EQ(read("%%MatrixMarket matrix " + text).rank(), 2);
    } catch (const Error& error) {
      EXPECT_NE(std::string_view(error.what()).find("m.mtx"), std::string_view::npos)
          << error.what();
      ++refused;
    }
  }
  EXPECT_GT(refused, 1000);
}

TEST(IntegerList, ReadsOneNumberALine) {
  const auto list = [](const std::string& text) {
    return integers(io::read_integers(write_file("n.txt", text), {0, 9}));
  };
  EXPECT_EQ(list("\xEF\xBB\xBF# labels\r\n3\r\n\r\n 4.000e+00 \r\n+5"), (Integers{3, 4, 5}));
  EXPECT_ERROR(list("1\n10\n"), "n.txt:2: 10 is out of range; it must be from 0 to 9");
  EXPECT_ERROR(list("cat\n"), "n.txt:1: \"cat\" is not a whole number");
  EXPECT_ERROR(list("1 2\n"), "n.txt:1: there is more than one number");
}

}  // namespace
}  // namespace tulle::test
