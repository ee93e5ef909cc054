#include "tulle/io/internal/zip_archive.h"

#include <unistd.h>

#include <array>
#include <cerrno>
#include <tuple>

#include "tulle/io/internal/atomic_file.h"
#include "tulle/io/internal/errors.h"

namespace tulle::io::internal {
namespace {

// Deflate's best: 258 bytes from two bits.
constexpr uint64_t kMostInflation = 1032;

std::string message_of(int code) {
  zip_error_t error;
  zip_error_init_with_code(&error, code);
  std::string message = zip_error_strerror(&error);
  zip_error_fini(&error);
  return message;
}

class Member final : public ByteSource {
 public:
  Member(zip_t* zip, const zip_stat_t& status)
      : file_(zip_fopen_index(zip, status.index, 0), zip_fclose),
        left_(static_cast<int64_t>(status.size)) {
    if (!file_) refuse("cannot be opened: {}", zip_strerror(zip));
  }

  int64_t bytes_left() const override { return left_; }

  void read(void* to, int64_t bytes) override {
    if (bytes == 0) return;
    if (bytes > left_ || take(to, bytes) < bytes) refuse("the data is cut short");
    left_ -= bytes;
    char beyond = 0;
    if (left_ == 0 && take(&beyond, 1) != 0) refuse("the data is longer than the archive says");
  }

 private:
  int64_t take(void* to, int64_t bytes) {
    // A failure after some bytes shows only on the next call.
    int64_t done = 0;
    for (int64_t got = 1; got != 0 && done < bytes; done += got) {
      got = zip_fread(file_.get(), static_cast<char*>(to) + done, bytes - done);
      if (got < 0) refuse("the data is damaged: {}", zip_file_strerror(file_.get()));
    }
    return done;
  }

  std::unique_ptr<zip_file_t, int (*)(zip_file_t*)> file_;
  int64_t left_;
};

zip_buffer_fragment_t fragment(std::string_view bytes) {
  return {reinterpret_cast<uint8_t*>(const_cast<char*>(bytes.data())), bytes.size()};
}

// An empty file for libzip to fill. Given a name, it would make a temporary file of its own, which
// a kill leaves behind.
struct ZipSink {
  static zip_int64_t serve(void* state, void* data, zip_uint64_t size, zip_source_cmd_t command) {
    auto& sink = *static_cast<ZipSink*>(state);
    const auto checked = [&](zip_int64_t result) {
      if (result < 0) zip_error_set(&sink.error, ZIP_ER_WRITE, errno);
      return result;
    };
    switch (command) {
      case ZIP_SOURCE_SUPPORTS:
        return ZIP_SOURCE_SUPPORTS_WRITABLE;
      case ZIP_SOURCE_STAT:
        zip_stat_init(static_cast<zip_stat_t*>(data));
        return sizeof(zip_stat_t);
      case ZIP_SOURCE_ERROR:
        return zip_error_to_data(&sink.error, data, size);
      case ZIP_SOURCE_WRITE:
        for (zip_uint64_t done = 0; done < size;) {
          const ssize_t count =
              write(sink.descriptor, static_cast<char*>(data) + done, size - done);
          if (checked(count) < 0) return -1;
          done += count;
        }
        return static_cast<zip_int64_t>(size);
      case ZIP_SOURCE_TELL_WRITE:
        return checked(lseek(sink.descriptor, 0, SEEK_CUR));
      case ZIP_SOURCE_SEEK_WRITE: {
        const auto& seek = *static_cast<zip_source_args_seek_t*>(data);
        return checked(lseek(sink.descriptor, seek.offset, seek.whence)) < 0 ? -1 : 0;
      }
      default:
        return 0;
    }
  }

  int descriptor;
  zip_error_t error = {};
};

void write_members(int descriptor, const std::vector<ZipMember>& members, bool compressed) {
  ZipSink sink = {descriptor};
  zip_source_t* file = zip_source_function_create(ZipSink::serve, &sink, &sink.error);
  std::unique_ptr<zip_t, void (*)(zip_t*)> zip(
      file ? zip_open_from_source(file, ZIP_TRUNCATE, &sink.error) : nullptr, zip_discard);
  if (!zip) {
    zip_source_free(file);
    refuse("{}", message_of(zip_error_code_zip(&sink.error)));
  }
  const auto check = [&](bool succeeded) {
    if (!succeeded) refuse("{}", zip_strerror(zip.get()));
  };
  check(zip_set_archive_flag(zip.get(), ZIP_AFL_CREATE_OR_KEEP_FILE_FOR_EMPTY_ARCHIVE, 1) == 0);
  for (const ZipMember& member : members) {
    if (member.name.contains('\0')) refuse("the name {} holds a zero byte", excerpt(member.name));
    if (zip_name_locate(zip.get(), member.name.c_str(), 0) >= 0)
      refuse("two arrays need the name {}", excerpt(member.name));
    const std::array parts = {fragment(member.header), fragment(member.data)};
    zip_source_t* source =
        zip_source_buffer_fragment(zip.get(), parts.data(), member.data.empty() ? 1 : 2, 0);
    check(source != nullptr);
    const int64_t index = zip_file_add(zip.get(), member.name.c_str(), source, ZIP_FL_ENC_UTF_8);
    if (index < 0) zip_source_free(source);
    check(index >= 0);
    // libzip's own level is 9, which is many times slower on numbers, and gains next to nothing.
    constexpr uint32_t kLevel = 6;
    check(zip_set_file_compression(zip.get(), index, compressed ? ZIP_CM_DEFLATE : ZIP_CM_STORE,
                                   compressed ? kLevel : 0) == 0);
    constexpr uint16_t kFirstDay = (1 << 5) | 1;  // A fixed date, so equal arrays give equal files.
    check(zip_file_set_dostime(zip.get(), index, 0, kFirstDay, 0) == 0);
  }
  check(zip_close(zip.get()) == 0);
  std::ignore = zip.release();  // Closing has freed it.
}

}  // namespace

ZipArchive::ZipArchive(const std::filesystem::path& path) : zip_(nullptr, zip_discard) {
  auto unclaimed = static_cast<uint64_t>(BinaryFile(path).bytes_left());
  int code = 0;
  zip_.reset(zip_open(path.c_str(), ZIP_RDONLY, &code));
  if (!zip_) refuse("this is not a zip archive, or it is cut short: {}", message_of(code));
  const int64_t count = zip_get_num_entries(zip_.get(), 0);
  for (int64_t i = 0; i < count; ++i) {
    zip_stat_t status;
    if (zip_stat_index(zip_.get(), i, 0, &status) != 0) refuse("{}", zip_strerror(zip_.get()));
    const std::string& name = names_.emplace_back(status.name);
    if (!members_.emplace(name, status).second) refuse("the archive lists {} twice", excerpt(name));
    if (status.comp_method != ZIP_CM_STORE && status.comp_method != ZIP_CM_DEFLATE)
      refuse("{} is compressed by a method other than deflate", excerpt(name));
    // Counting down also catches members that share their bytes, as a zip bomb's do.
    const uint64_t inflation = status.comp_method == ZIP_CM_STORE ? 1 : kMostInflation;
    if (status.comp_size > unclaimed || status.size > status.comp_size * inflation)
      refuse("{} claims {} bytes, which is more than the file can hold", excerpt(name),
             status.size);
    unclaimed -= status.comp_size;
  }
}

std::unique_ptr<ByteSource> ZipArchive::open(const std::string& name) const {
  const auto found = members_.find(name);
  if (found == members_.end()) refuse("the archive does not hold it");
  return std::make_unique<Member>(zip_.get(), found->second);
}

void write_zip(const std::filesystem::path& path, const std::vector<ZipMember>& members,
               bool compressed) {
  AtomicFile file(path, AtomicFile::Compression::none);
  while_writing(path, [&] { write_members(file.descriptor(), members, compressed); });
  file.commit();
}

}  // namespace tulle::io::internal
