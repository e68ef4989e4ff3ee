#include "io/file.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <system_error>
#include <utility>

#include "support/limits.h"

namespace jitfix {

Error system_error(std::string_view name, std::string_view action) {
  return Error("{}: cannot {}: {}", name, action, std::generic_category().message(errno));
}

fs::path temporary_directory() {
  const char* chosen = std::getenv("TMPDIR");
  return chosen != nullptr && *chosen != '\0' ? chosen : "/tmp";
}

void make_folder(const fs::path& path) {
  std::error_code problem;
  fs::create_directories(path, problem);
  if (problem) throw Error("{}: cannot create: {}", path.string(), problem.message());
}

File::File(int descriptor, std::string name, std::string_view action)
    : descriptor_(descriptor), name_(std::move(name)) {
  if (descriptor_ < 0) throw system_error(name_, action);
}

File File::open(const fs::path& path) {
  if (path == kStandardStream) return {::dup(STDIN_FILENO), "standard input", "read"};
  return {::open(path.c_str(), O_RDONLY | O_CLOEXEC), path.string(), "open"};
}

File File::open_stream(const fs::path& path) {
  if (path == kStandardStream) return {::dup(STDOUT_FILENO), "standard output", "write"};
  return {::open(path.c_str(), O_WRONLY | O_APPEND | O_CLOEXEC), path.string(), "open"};
}

File File::create(const fs::path& path, std::string name) {
  constexpr mode_t kLeaveToUmask = 0666;
  const int descriptor = ::open(path.c_str(), O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, kLeaveToUmask);
  return {descriptor, std::move(name), "create"};
}

File File::in_memory() {
  return {::memfd_create("jitfix", MFD_CLOEXEC), "a file in memory", "create"};
}

File File::scratch() {
  const fs::path directory = temporary_directory();
  std::string path = directory / "jitfix-XXXXXX";
  std::string name = fmt::format("a temporary file in {} (TMPDIR)", directory.string());
  File file(::mkostemp(path.data(), O_CLOEXEC), std::move(name), "create");
  ::unlink(path.c_str());
  return file;
}

File::File(File&& other) noexcept
    : descriptor_(std::exchange(other.descriptor_, -1)), name_(std::move(other.name_)) {}

File& File::operator=(File&& other) noexcept {
  std::swap(descriptor_, other.descriptor_);
  std::swap(name_, other.name_);
  return *this;
}

File::~File() {
  if (descriptor_ >= 0) ::close(descriptor_);
}

File File::duplicate(std::string name) const {
  return {::dup(descriptor_), std::move(name), "open"};
}

std::size_t File::read(char* data, std::size_t size) {
  while (true) {
    const ssize_t count = ::read(descriptor_, data, size);
    if (count >= 0) return static_cast<std::size_t>(count);
    if (errno != EINTR) throw system_error(name_, "read");
  }
}

void File::write(std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t count = ::write(descriptor_, bytes.data(), bytes.size());
    if (count < 0 && errno != EINTR) throw system_error(name_, "write");
    if (count > 0) bytes.remove_prefix(static_cast<std::size_t>(count));
  }
}

void File::write(std::string_view bytes, std::span<const Hole> holes) {
  std::size_t written = 0;
  for (const Hole& hole : holes) {
    write(bytes.substr(written, hole.at - written));
    seek(position() + hole.size);
    written = hole.at;
  }
  write(bytes.substr(written));
}

void File::copy_from(File& source) {
  source.seek(0);
  std::string buffer(limits::kMiB / 4, '\0');
  while (const std::size_t count = source.read(buffer.data(), buffer.size())) {
    write({buffer.data(), count});
  }
}

void File::seek(std::uint64_t offset) {
  if (::lseek(descriptor_, static_cast<off_t>(offset), SEEK_SET) < 0) {
    throw system_error(name_, "seek");
  }
}

std::uint64_t File::position() const {
  const off_t offset = ::lseek(descriptor_, 0, SEEK_CUR);
  if (offset < 0) throw system_error(name_, "seek");
  return static_cast<std::uint64_t>(offset);
}

void File::sync() {
  if (::fsync(descriptor_) != 0 && errno != EINVAL) throw system_error(name_, "write");
}

struct stat File::status() const {
  struct stat result {};
  if (::fstat(descriptor_, &result) != 0) throw system_error(name_, "examine");
  return result;
}

}  // namespace jitfix
