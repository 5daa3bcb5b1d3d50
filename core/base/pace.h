// Polling for loops whose steps are too small to return a status from, such as those over the
// elements of a tensor or the bytes of a text.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "core/base/context.h"

namespace shardc {

// A step takes some tens of nanoseconds at most. Once the request is interrupted, paced loops end
// early, and what they leave is garbage of any length. So check status() before using it:
//
//   for (const int64_t i : pace.Upto(size)) squares.push_back(i * i);
//   RETURN_IF_ERROR(pace.status());
class Pace {
 public:
  // 0, 1, ... up to a count, or until the request is interrupted.
  struct Range {
    struct End {};
    Range begin() const { return *this; }
    End end() const { return {}; }
    int64_t operator*() const { return next; }
    void operator++() { ++next; }
    bool operator!=(End) const { return next < count && pace.Go(steps_each); }

    Pace& pace;
    int64_t count;
    int64_t steps_each;
    int64_t next = 0;
  };

  Pace() = default;  // Never stops. For work that is known to be small.
  explicit Pace(Context& context) : context_(&context) {}

  // Counts steps, and says whether to go on.
  bool Go(int64_t steps = 1) {
    unpolled_ += steps;
    return unpolled_ < kStepsBetweenPolls || Poll();
  }
  const absl::Status& status() const { return status_; }

  Range Upto(int64_t count, int64_t steps_each = 1) { return {*this, count, steps_each}; }

  // Hands a text to `take` in pieces of kPiece bytes, and then the rest.
  static constexpr size_t kPiece = 48 << 10;
  template <typename Take>
  void InPieces(std::string_view text, Take take) {
    for (size_t done = 0; done < text.size(); done += kPiece) {
      const std::string_view piece = text.substr(done, kPiece);
      if (!Go(std::ssize(piece) / 8)) return;
      take(piece);
    }
  }

  // Just to fill a gigabyte of new memory takes most of a second.
  template <typename T>
  std::vector<T> Filled(int64_t count, const T& value = {}) {
    std::vector<T> all;
    all.reserve(count);
    while (std::ssize(all) < count) {
      const int64_t more = std::min(count - std::ssize(all), kStepsBetweenPolls);
      if (!Go(more)) break;
      all.insert(all.end(), more, value);
    }
    return all;
  }

 private:
  static constexpr int64_t kStepsBetweenPolls = 4096;
  static constexpr int64_t kStepsPerUnit = 32;  // Of Context::Poll().

  bool Poll() {
    if (context_ != nullptr && status_.ok()) status_ = context_->Poll(unpolled_ / kStepsPerUnit);
    unpolled_ = status_.ok() ? 0 : kStepsBetweenPolls;
    return status_.ok();
  }

  Context* context_ = nullptr;
  int64_t unpolled_ = 0;
  absl::Status status_;
};

}  // namespace shardc
