#include "client/cli/console.h"

#include <unistd.h>

#include <cerrno>
#include <cstdint>
#include <cstdio>
#include <cstring>
#include <mutex>
#include <string_view>

#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/time/clock.h"
#include "absl/time/time.h"
#include "client/cli/files.h"

namespace shardc::client {
namespace {

constexpr absl::Duration kQuietStart = absl::Milliseconds(500);
constexpr absl::Duration kProgressPeriod = absl::Milliseconds(100);
constexpr std::string_view kClearLine = "\r\033[K";

bool Put(std::string_view text, FILE* stream) {
  return std::fwrite(text.data(), 1, text.size(), stream) == text.size() &&
         std::fflush(stream) == 0;
}

}  // namespace

Console::Console()
    : is_terminal_(isatty(STDERR_FILENO) != 0), next_progress_(absl::Now() + kQuietStart) {}

absl::Status Console::Print(std::string_view results) {
  const std::lock_guard lock(mutex_);
  EraseProgress();
  if (captured_ != nullptr) {
    captured_->append(results);
  } else if (!Put(results, stdout)) {
    return UsageError(absl::StrCat("cannot write the output: ", std::strerror(errno)),
                      "check where it goes");
  }
  return absl::OkStatus();
}

void Console::Report(std::string_view diagnostics) {
  if (diagnostics.empty()) return;
  const std::lock_guard lock(mutex_);
  EraseProgress();
  if (captured_ != nullptr) {
    captured_->append(diagnostics);
  } else {
    Put(diagnostics, stderr);
  }
}

void Console::ShowShare(int64_t done, int64_t total) {
  const std::lock_guard lock(mutex_);
  if (counting_ || total <= 0) return;
  ShowProgress(absl::StrFormat("%3.0f%% done",
                               100 * static_cast<double>(done) / static_cast<double>(total)));
}

void Console::ShowCount(int64_t done, int64_t total) {
  const std::lock_guard lock(mutex_);
  counting_ = true;
  ShowProgress(absl::StrCat(done, " of ", total, " done"));
}

void Console::ShowProgress(std::string_view line) {
  if (!is_terminal_ || absl::Now() < next_progress_) return;
  next_progress_ = absl::Now() + kProgressPeriod;
  progress_shown_ = Put(absl::StrCat(kClearLine, line), stderr);
}

void Console::EraseProgress() {
  if (!progress_shown_) return;
  Put(kClearLine, stderr);
  next_progress_ = absl::InfinitePast();
  progress_shown_ = false;
}

}  // namespace shardc::client
