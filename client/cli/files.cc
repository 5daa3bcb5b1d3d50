#include "client/cli/files.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cerrno>
#include <climits>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <cstring>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/cord.h"
#include "absl/strings/str_cat.h"
#include "core/base/decode.h"
#include "core/base/limits.h"
#include "core/base/status_macros.h"

namespace shardc::client {
namespace {

constexpr std::string_view kUsagePayload = "shardc/usage";
constexpr mode_t kPermissionBits = 0777;

// The functions that return a bool leave the reason for a failure in errno.
absl::Status Cannot(std::string_view verb, std::string_view path, std::string_view fix) {
  const std::string_view reason = std::strerror(errno);
  return UsageError(absl::StrCat("cannot ", verb, " ", path, ": ", reason), fix);
}

// With its last slash.
std::string DirectoryOf(const std::string& path) {
  const size_t slash = path.rfind('/');
  return slash == std::string::npos ? "./" : path.substr(0, slash + 1);
}

bool IsInProc(const std::string& path) {
  struct statfs facts{};
  return statfs(DirectoryOf(path).c_str(), &facts) == 0 && facts.f_type == PROC_SUPER_MAGIC;
}

// The name that a new file must take for `path` to lead to it. There is none if `path` leads to
// something other than a regular file, or to an open descriptor, as /dev/stdout does by way of
// /proc: its holder would go on writing to the file that was replaced.
std::optional<std::string> NameToReplace(std::string path) {
  constexpr int kMostLinks = 40;
  for (int links = 0; links <= kMostLinks; ++links) {
    struct stat facts{};
    if (lstat(path.c_str(), &facts) != 0 || S_ISREG(facts.st_mode)) return path;
    if (!S_ISLNK(facts.st_mode) || IsInProc(path)) break;
    std::array<char, PATH_MAX> buffer{};
    const ssize_t size = readlink(path.c_str(), buffer.data(), buffer.size());
    if (size <= 0) break;
    const std::string_view target(buffer.data(), size);
    path = absl::StrCat(target.starts_with('/') ? "" : DirectoryOf(path), target);
  }
  return std::nullopt;
}

bool WriteAll(int descriptor, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t written = write(descriptor, bytes.data(), bytes.size());
    if (written < 0 && errno != EINTR) return false;
    if (written > 0) bytes.remove_prefix(written);
  }
  return true;
}

// Appends, so that `-o /dev/stdout >> log` keeps the log.
bool WriteInPlace(const std::string& path, std::string_view bytes) {
  const int descriptor = open(path.c_str(), O_WRONLY | O_APPEND | O_CLOEXEC);
  if (descriptor < 0) return false;
  const bool written = WriteAll(descriptor, bytes);
  return close(descriptor) == 0 && written;
}

// Unlike mkstemp(), it lets the umask decide the permissions.
int CreateBeside(const std::string& path, std::string& name) {
  static std::atomic<int64_t> serial = 0;
  int descriptor = -1;
  do {
    name = absl::StrCat(DirectoryOf(path), ".shardc-", getpid(), "-", serial++, ".tmp");
    descriptor = open(name.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
  } while (descriptor < 0 && errno == EEXIST);
  return descriptor;
}

bool Replace(const std::string& path, std::string_view bytes) {
  std::string temporary;
  const int descriptor = CreateBeside(path, temporary);
  if (descriptor < 0) return false;
  // A file system that has no permissions refuses, and loses nothing by it.
  if (struct stat old{}; stat(path.c_str(), &old) == 0) {
    fchmod(descriptor, old.st_mode & kPermissionBits);
  }
  const bool written = WriteAll(descriptor, bytes);
  if (close(descriptor) == 0 && written && rename(temporary.c_str(), path.c_str()) == 0) {
    return true;
  }
  const int reason = errno;
  unlink(temporary.c_str());
  errno = reason;
  return false;
}

}  // namespace

absl::Status UsageError(std::string_view cause, std::string_view fix) {
  absl::Status status = absl::InvalidArgumentError(absl::StrCat(cause, "; ", fix));
  status.SetPayload(kUsagePayload, absl::Cord());
  return status;
}

bool IsUsageError(const absl::Status& status) {
  return status.GetPayload(kUsagePayload).has_value();
}

absl::StatusOr<std::string> ReadFile(const std::string& path, int64_t limit) {
  constexpr std::string_view kFix = "give the path of a file, or - for standard input";
  const bool piped = path == "-";
  const std::unique_ptr<FILE, int (*)(FILE*)> opened(
      piped ? nullptr : std::fopen(path.c_str(), "rb"), std::fclose);
  FILE* const file = piped ? stdin : opened.get();
  if (file == nullptr) return Cannot("read", path, kFix);
  std::string bytes;
  if (struct stat facts{}; fstat(fileno(file), &facts) == 0) {
    bytes.reserve(std::min<int64_t>(facts.st_size, limit));
  }
  std::array<char, size_t{1} << 16> chunk{};
  while (std::ssize(bytes) <= limit && std::feof(file) == 0) {
    bytes.append(chunk.data(), std::fread(chunk.data(), 1, chunk.size(), file));
    if (std::ferror(file) != 0) return Cannot("read", piped ? "<stdin>" : path, kFix);
  }
  return bytes;
}

absl::StatusOr<std::string> ReadText(const std::string& path, int64_t limit) {
  ASSIGN_OR_RETURN(const std::string bytes, ReadFile(path, limit));
  std::string storage;
  const absl::StatusOr<std::string_view> text =
      DecodeText(bytes, Limits{.max_request_bytes = limit}, storage);
  if (text.ok() && std::ssize(bytes) <= limit) return std::string(*text);
  return UsageError(absl::StrCat(path, " is over ", limit, " bytes, or is a damaged gzip"),
                    "check its name");
}

absl::Status WriteFile(const std::string& path, std::string_view bytes) {
  const std::optional<std::string> name = NameToReplace(path);
  if (name.has_value() ? Replace(*name, bytes) : WriteInPlace(path, bytes)) return absl::OkStatus();
  return Cannot("write", path, "check that its directory exists, is writable and has room");
}

absl::Status CheckNotOverwritten(const std::vector<std::string_view>& inputs,
                                 const std::vector<std::string>& outputs) {
  std::map<std::pair<dev_t, ino_t>, std::string_view> written;
  struct stat facts{};
  for (const std::string& output : outputs) {
    if (stat(output.c_str(), &facts) == 0 && S_ISREG(facts.st_mode)) {
      written.emplace(std::pair(facts.st_dev, facts.st_ino), output);
    }
  }
  for (const std::string_view input : inputs) {
    const bool piped = input == "-";
    if ((piped ? fstat(STDIN_FILENO, &facts) : stat(std::string(input).c_str(), &facts)) != 0)
      continue;
    const auto clash = written.find({facts.st_dev, facts.st_ino});
    if (clash == written.end()) continue;
    return UsageError(absl::StrCat("writing ", clash->second, " would overwrite the input ",
                                   piped ? "<stdin>" : input),
                      "write to another file");
  }
  return absl::OkStatus();
}

absl::Status MakeDirectory(const std::string& path) {
  size_t end = 0;
  while (end != std::string::npos) {
    end = path.find('/', end + 1);
    const std::string part = path.substr(0, end);
    if (mkdir(part.c_str(), kPermissionBits) != 0 && !IsDirectory(part)) {
      return Cannot("create the directory", part, "choose another");
    }
  }
  return absl::OkStatus();
}

bool Exists(const std::string& path) { return access(path.c_str(), F_OK) == 0; }

bool IsRegularFile(const std::string& path) {
  struct stat facts{};
  return stat(path.c_str(), &facts) == 0 && S_ISREG(facts.st_mode);
}

bool IsDirectory(const std::string& path) {
  const int reason = errno;
  struct stat facts{};
  const bool is_directory = stat(path.c_str(), &facts) == 0 && S_ISDIR(facts.st_mode);
  errno = reason;
  return is_directory;
}

}  // namespace shardc::client
