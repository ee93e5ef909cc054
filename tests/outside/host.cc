// A program with the system's own OpenSSL, zlib, OpenBLAS and OpenMP, and Tulle in a library that
// it links or, given its path, opens.

#include <cblas.h>
#include <dlfcn.h>
#include <link.h>
#include <omp.h>
#include <openssl/x509.h>
#include <zlib.h>

#include <array>
#include <cstdlib>
#include <print>
#include <string>

extern "C" [[gnu::weak]] bool use_tulle();

namespace {

void expect(bool holds, std::string_view what) {
  if (holds) return;
  std::println(stderr, "not so: {}", what);
  std::exit(1);
}

std::string home_of(const char* symbol) {
  Dl_info found{};
  expect(dladdr(dlsym(RTLD_DEFAULT, symbol), &found) != 0, symbol);
  return found.dli_fname;
}

int openmp_runtimes() {
  int count = 0;
  dl_iterate_phdr(
      [](dl_phdr_info* library, size_t, void* total) {
        *static_cast<int*>(total) += std::string_view(library->dlpi_name).contains("omp") ? 1 : 0;
        return 0;
      },
      &count);
  return count;
}

}  // namespace

// Prints what the host has, which must be the same with Tulle as without.
int main(int argc, char** argv) {
  openblas_set_num_threads(2);
  omp_set_num_threads(3);
  auto* guest = use_tulle;
  if (argc > 1) {
    void* library = dlopen(argv[1], RTLD_NOW | (argc > 2 ? RTLD_GLOBAL : RTLD_LOCAL));
    expect(library != nullptr, library ? "" : dlerror());
    guest = reinterpret_cast<bool (*)()>(dlsym(library, "use_tulle"));
  }
  if (guest) expect(guest(), "Tulle's results are right");

  constexpr std::array<float, 2> kVector = {3, 4};
  for (const char* symbol : {"X509_get_default_cert_dir", "zlibVersion", "cblas_sgemm"}) {
    std::println("{} is in {}", symbol, home_of(symbol));
  }
  std::println("trust store {}, zlib {}, {}", X509_get_default_cert_dir(), zlibVersion(),
               openblas_get_config());
  std::println("a norm of {} on {} BLAS threads; {} OpenMP runtime with {} threads",
               cblas_snrm2(2, kVector.data(), 1), openblas_get_num_threads(), openmp_runtimes(),
               omp_get_max_threads());
  std::println(stderr, "{}", guest ? "with Tulle" : "alone");
}
