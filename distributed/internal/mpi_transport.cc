#include "tulle/distributed/internal/mpi_transport.h"

#include <algorithm>
#include <array>
#include <cstdio>
#include <cstdlib>
#include <thread>

#include "tulle/core/check.h"
#include "tulle/core/internal.h"

// MPI's default handler ends the job on any error, with its message, so no status is checked here.
namespace tulle::distributed::internal {

using namespace tulle::internal;

namespace {

using namespace std::chrono_literals;

// MPI counts in an int.
template <class Use>
void for_each_piece(Bytes bytes, const Use& use) {
  constexpr size_t kPiece = size_t{1} << 30;
  for (size_t first = 0; first < bytes.size(); first += kPiece) {
    use(bytes.data() + first, static_cast<int>(std::min(kPiece, bytes.size() - first)));
  }
}

MPI_Datatype mpi_type(DType dtype) {
  if (is_integer(dtype)) return dtype == DType::i32 ? MPI_INT32_T : MPI_INT64_T;
  return dtype == DType::f32 ? MPI_FLOAT : MPI_DOUBLE;
}

bool has_started() {
  int started = 0;
  MPI_Initialized(&started);
  return started != 0;
}

// Tulle has threads of its own, though only the one that calls `run` calls MPI.
void check_threads() {
  int level = 0;
  int is_main = 0;
  MPI_Query_thread(&level);
  MPI_Is_thread_main(&is_main);
  require(
      level >= (is_main != 0 ? MPI_THREAD_FUNNELED : MPI_THREAD_SERIALIZED),
      "distributed::run: MPI was started with too low a thread level; call MPI_Init_thread with {}",
      is_main != 0 ? "MPI_THREAD_FUNNELED" : "MPI_THREAD_SERIALIZED");
}

bool was_launched() {
  return std::ranges::any_of(std::array{"OMPI_COMM_WORLD_RANK", "PMIX_RANK", "PMI_RANK"},
                             [](const char* name) { return std::getenv(name) != nullptr; });
}

}  // namespace

Mpi* Mpi::instance() {
  if (has_started()) check_threads();
  // Never destroyed, since MPI ends after the statics do.
  static Mpi* const mpi = was_launched() || has_started() ? new Mpi : nullptr;
  return mpi;
}

Mpi::Mpi() {
  if (!has_started()) {
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
    // Open MPI would rewrite the code of the sanitizer's own mmap, and crash.
    setenv("OMPI_MCA_memory", "^patcher", /*overwrite=*/0);
#endif
    int provided = 0;
    MPI_Init_thread(nullptr, nullptr, MPI_THREAD_SERIALIZED, &provided);
    static Mpi* started = nullptr;
    started = this;
    check_threads();
    std::atexit([] { started->finish(); });
  }
  MPI_Comm_dup(MPI_COMM_WORLD, &ranks_);
  MPI_Comm_set_errhandler(ranks_, MPI_ERRORS_ARE_FATAL);
  MPI_Comm_rank(ranks_, &rank_);
  MPI_Comm_size(ranks_, &size_);
  // Under another MPI's launcher, each process would train alone without a word.
  for (const char* name : {"OMPI_COMM_WORLD_SIZE", "PMI_SIZE"}) {
    const char* launched = std::getenv(name);
    require(!launched || size_ > 1 || std::string_view(launched) == "1",
            "distributed::run: {} ranks were started, and MPI sees one; use the mpirun of the Open "
            "MPI that the program loads",
            launched ? launched : "");
  }
  MPI_Comm machine = MPI_COMM_NULL;
  MPI_Comm_split_type(ranks_, MPI_COMM_TYPE_SHARED, rank_, MPI_INFO_NULL, &machine);
  MPI_Comm_rank(machine, &local_rank_);
  MPI_Comm_size(machine, &local_size_);
  MPI_Comm_free(&machine);
}

// MPI_Finalize would wait for ever for a rank that is waiting for this one.
void Mpi::finish() {
  if (is_running) abort("the process called exit() inside distributed::run");
  try {
    timeout = Seconds::max();  // Another rank may have long work of its own left.
    agree("the end of the process");
  } catch (const std::exception& error) {
    abort(error.what());
  }
  MPI_Finalize();
}

void Mpi::abort(std::string_view cause) const {
  std::fputs(fmt::format("error: rank {}: {}\n", rank_, cause).c_str(), stderr);
  std::fflush(nullptr);
  MPI_Abort(ranks_, 1);
  std::_Exit(1);
}

void Mpi::wait(bool may_sleep) {
  const auto start = std::chrono::steady_clock::now();
  try {
    poll(timeout, [&] {
      if (may_sleep && std::chrono::steady_clock::now() - start > 2ms)
        std::this_thread::sleep_for(100us);
      int done = 0;
      MPI_Testall(static_cast<int>(requests_.size()), requests_.data(), &done, MPI_STATUSES_IGNORE);
      return done != 0;
    });
  } catch (const std::exception& error) {
    abort(error.what());  // Unwinding would free buffers that MPI may yet write.
  }
  requests_.clear();
}

void Mpi::agree(std::string_view step) {
  // The largest hash, and the complement of the smallest.
  const auto hash = static_cast<int64_t>(std::hash<std::string_view>()(step));
  std::array extremes = {hash, ~hash};
  MPI_Iallreduce(MPI_IN_PLACE, extremes.data(), 2, MPI_INT64_T, MPI_MAX, ranks_, new_request());
  wait(/*may_sleep=*/true);
  if (extremes[0] != ~extremes[1]) fail_to_agree(std::string(step));
}

// Every rank has seen the difference, so all come here.
void Mpi::fail_to_agree(std::string step) {
  constexpr int kLength = 200;
  step.resize(kLength - 1);
  std::vector<std::array<char, kLength>> steps(size_);
  MPI_Iallgather(step.c_str(), kLength, MPI_CHAR, steps.data(), kLength, MPI_CHAR, ranks_,
                 new_request());
  wait();
  const auto other = std::ranges::find_if(steps, [&](const auto& at) { return at != steps[0]; });
  require(other != steps.end(), "the ranks are out of step, late in: {}", steps[0].data());
  fail("the ranks are out of step: rank 0 is at {}, and rank {} at {}", steps[0].data(),
       other - steps.begin(), other->data());
}

void Mpi::sum(const Tensor& x) {
  for_each_piece(bytes_of(x), [&](std::byte* data, int bytes) {
    MPI_Iallreduce(MPI_IN_PLACE, data, bytes / static_cast<int>(size_of(x.dtype())),
                   mpi_type(x.dtype()), MPI_SUM, ranks_, new_request());
  });
  wait();
}

void Mpi::broadcast(Bytes bytes, int root) {
  for_each_piece(bytes, [&](std::byte* data, int count) {
    MPI_Ibcast(data, count, MPI_BYTE, root, ranks_, new_request());
  });
  wait();
}

void Mpi::exchange(const std::vector<Bytes>& to, const std::vector<Bytes>& from) {
  for (int peer = 0; peer < size_; ++peer) {
    for_each_piece(from[peer], [&](std::byte* data, int count) {
      MPI_Irecv(data, count, MPI_BYTE, peer, 0, ranks_, new_request());
    });
  }
  // Each rank starts with its next neighbour, so that they do not all write to one at once.
  for (int step = 1; step <= size_; ++step) {
    const int peer = (rank_ + step) % size_;
    for_each_piece(to[peer], [&](std::byte* data, int count) {
      MPI_Isend(data, count, MPI_BYTE, peer, 0, ranks_, new_request());
    });
  }
  wait();
}

}  // namespace tulle::distributed::internal
