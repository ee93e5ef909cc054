#include "tulle/io/internal/checkpoint_guard.h"

#include <fcntl.h>
#include <pthread.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include <algorithm>
#include <chrono>
#include <list>
#include <mutex>
#include <random>
#include <set>
#include <string>
#include <system_error>
#include <thread>

#include "tulle/io/internal/errors.h"

namespace tulle::io::internal {
namespace {

// Each holds a descriptor, and a run may save under a new name in every epoch.
constexpr size_t kMostClaims = 32;

int64_t nanoseconds_now() {
  return std::chrono::system_clock::now().time_since_epoch() / std::chrono::nanoseconds(1);
}

// Where a write to the path lands, even through a link to a file that is not there yet.
std::filesystem::path landing_place(std::filesystem::path path) {
  constexpr int kLongestChain = 40;
  std::error_code error;
  for (int i = 0; i < kLongestChain && std::filesystem::is_symlink(path, error); ++i)
    path = path.parent_path() / std::filesystem::read_symlink(path, error);
  std::filesystem::path place =
      std::filesystem::weakly_canonical(std::filesystem::absolute(path, error), error);
  return error ? path : place;
}

// A lock on a name in a folder. It is on a byte of the folder itself, so it needs no file, outlasts
// a rename, and goes with a killed process. A folder takes only shared locks, so a taker looks for
// others once it has its own. Where locks are not to be had, it is never contested.
class NameLock {
 public:
  enum class Purpose : bool { run, write };

  NameLock(const std::filesystem::path& place, Purpose purpose)
      : folder_(open(place.parent_path().c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC)) {
    const std::string name = place.filename();
    const auto hash = crc32_z(0, reinterpret_cast<const Bytef*>(name.data()), name.size());
    byte_ = 2 * static_cast<off_t>(hash) + (purpose == Purpose::write ? 1 : 0);
    fstat(folder_, &status_);
  }
  ~NameLock() {
    if (folder_ >= 0) close(folder_);
  }
  NameLock(const NameLock&) = delete;
  NameLock& operator=(const NameLock&) = delete;

  bool operator==(const NameLock& other) const {
    return status_.st_dev == other.status_.st_dev && status_.st_ino == other.status_.st_ino &&
           byte_ == other.byte_;
  }

  bool try_lock() const {
    ask(F_OFD_SETLK, F_RDLCK);
    if (ask(F_OFD_GETLK, F_WRLCK) == F_UNLCK) return true;
    unlock();
    return false;
  }
  void unlock() const { ask(F_OFD_SETLK, F_UNLCK); }

 private:
  int ask(int command, short type) const {
    struct flock range{};
    range.l_type = type;
    range.l_start = byte_;
    range.l_len = 1;
    return fcntl(folder_, command, &range) == 0 ? range.l_type : F_UNLCK;
  }

  int folder_;
  off_t byte_ = 0;
  struct stat status_{};
};

// Two that ask at the same moment both give way, so they must not come back together.
void pause_at_random() {
  std::this_thread::sleep_for(std::chrono::microseconds(100 + std::random_device()() % 2000));
}

// What this process knows of checkpoints.
struct Ledger {
  std::mutex mutex;
  int64_t start = nanoseconds_now();
  std::set<std::filesystem::path> places;  // That it has read or written.
  std::set<FileVersion> versions;
  std::list<NameLock> claims;  // The latest comes first.
};

Ledger& ledger() {
  static Ledger* const only = [] {  // Never destroyed, since a thread may save during exit.
    // A forked child shares its parent's claims, but is a run that starts now.
    pthread_atfork([] { ledger().mutex.lock(); }, [] { ledger().mutex.unlock(); },
                   [] {
                     ledger().start = nanoseconds_now();
                     ledger().places.clear();
                     ledger().mutex.unlock();
                   });
    return new Ledger;
  }();
  return *only;
}

[[maybe_unused]] const Ledger& kLedgerFromTheStart = ledger();

// A file from before this run is one that it was started again to replace.
bool came_unseen(const std::filesystem::path& place, const FileVersion& version) {
  const std::scoped_lock lock(ledger().mutex);
  if (ledger().versions.contains(version)) return false;
  return ledger().places.contains(place) ||
         (version.written > ledger().start && version.written <= nanoseconds_now());
}

bool try_to_claim(const std::filesystem::path& place) {
  std::list<NameLock> wanted;
  const NameLock& name = wanted.emplace_back(place, NameLock::Purpose::run);
  const std::scoped_lock lock(ledger().mutex);
  std::list<NameLock>& claims = ledger().claims;
  if (const auto own = std::ranges::find(claims, name); own != claims.end()) {
    claims.splice(claims.begin(), claims, own);
    return true;
  }
  if (!name.try_lock()) return false;
  claims.splice(claims.begin(), wanted);
  if (claims.size() > kMostClaims) claims.pop_back();
  return true;
}

}  // namespace

std::optional<FileVersion> FileVersion::of(const std::filesystem::path& path) {
  struct stat status{};
  if (stat(path.c_str(), &status) != 0 || !S_ISREG(status.st_mode)) return std::nullopt;
  return FileVersion{status.st_dev, status.st_ino, status.st_size,
                     status.st_mtim.tv_sec * 1'000'000'000 + status.st_mtim.tv_nsec};
}

void note_checkpoint(const std::filesystem::path& path, const FileVersion& version) {
  const std::filesystem::path place = landing_place(path);
  const std::scoped_lock lock(ledger().mutex);
  ledger().places.insert(place);
  ledger().versions.insert(version);
}

void claim_path(const std::filesystem::path& path) {
  constexpr int kTries = 5;
  const std::filesystem::path place = landing_place(path);
  for (int i = 0; i < kTries; ++i) {
    if (try_to_claim(place)) return;
    pause_at_random();
  }
  refuse("{}: another run is using this checkpoint; stop that run, or name another file",
         path.string());
}

void write_guarded(const std::filesystem::path& path,
                   tulle::detail::FunctionRef<bool()> is_checkpoint,
                   tulle::detail::FunctionRef<void()> write) {
  claim_path(path);
  // Threads and forked children share a claim, and take turns.
  const std::filesystem::path place = landing_place(path);
  NameLock turn(place, NameLock::Purpose::write);
  while (!turn.try_lock()) pause_at_random();
  const std::scoped_lock until_written(std::adopt_lock, turn);

  const std::optional<FileVersion> old = FileVersion::of(place);
  if (old && came_unseen(place, *old) && is_checkpoint()) {
    {  // A refused run must not stand in the way of the one that wrote the file.
      const NameLock name(place, NameLock::Purpose::run);
      const std::scoped_lock lock(ledger().mutex);
      ledger().claims.remove(name);
    }
    refuse(
        "{}: another run has saved this checkpoint meanwhile; resume from it, remove it, or name "
        "another file",
        path.string());
  }
  write();
  // The kernel's own stamp lags by up to a tick, so it may predate a run that began before the
  // write.
  std::error_code unstamped;
  if (FileVersion::of(place))
    std::filesystem::last_write_time(place, std::chrono::file_clock::now(), unstamped);
  if (old) {
    const std::scoped_lock lock(ledger().mutex);
    ledger().versions.erase(*old);
  }
  if (const auto written = FileVersion::of(place)) note_checkpoint(place, *written);
}

}  // namespace tulle::io::internal
