// Reading and writing the files that a command line names.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"

namespace shardc::client {

// A fault in the command line, or in a file that it names other than the program. It exits with 2.
absl::Status UsageError(std::string_view cause, std::string_view fix);
bool IsUsageError(const absl::Status& status);

// Reads standard input if `path` is "-". Stops a little past `limit`, which is enough for a request
// to be refused. All errors here are usage errors.
absl::StatusOr<std::string> ReadFile(const std::string& path, int64_t limit);

// A file of settings as UTF-8, however an editor saved it. One that is past `limit` is an error.
absl::StatusOr<std::string> ReadText(const std::string& path, int64_t limit);

// Replaces a file atomically: a reader sees all of the old content or all of the new, and a failure
// leaves the old. The file keeps its permissions, and a symbolic link to it stays a link. What
// cannot be replaced, such as a pipe, a device or /dev/stdout, is written to.
absl::Status WriteFile(const std::string& path, std::string_view bytes);

// A usage error if an input and an output lead to one regular file. An input may be "-". Paths that
// lead nowhere do not count.
absl::Status CheckNotOverwritten(const std::vector<std::string_view>& inputs,
                                 const std::vector<std::string>& outputs);

// With all its parents. It may exist already.
absl::Status MakeDirectory(const std::string& path);

bool Exists(const std::string& path);
bool IsRegularFile(const std::string& path);
bool IsDirectory(const std::string& path);

}  // namespace shardc::client
