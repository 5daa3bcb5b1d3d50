// Times that a user has measured, and the files that they come in.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "core/base/context.h"
#include "core/base/diagnostic.h"
#include "core/cost/time.h"
#include "core/ir/collective.h"

namespace shardc::calibration {

enum class Subject : uint8_t { kCollective, kProduct, kAttention, kCopy };

// What was timed.
struct Kind {
  Subject subject = Subject::kCollective;
  CollectiveKind collective = CollectiveKind::kAllReduce;  // Only of kCollective.
};

struct Measurement {
  // As in "all_reduce of 1024 bytes on 8 devices in 1 node".
  std::string Describe() const;

  Place place;
  std::string chip;  // As its file names it. May be empty.
  Kind kind;
  double seconds = 0;
  KernelWork work;  // Unless it is a collective, which has the rest.
  // As nccl-tests counts them: the result of an all-gather, and one operand of other kinds.
  double bytes = 0;
  int64_t devices = 0;
  int64_t nodes = 0;  // 0 if the file does not say.
};

// A file's name, its decoded text, and what the user says was timed if the text does not.
struct File {
  Place PlaceOf(int64_t line) const { return {static_cast<int32_t>(line), 1, field}; }

  std::string field;  // Of the request.
  std::string_view name;
  std::string_view text;
  std::optional<Kind> kind;
};

// The kind that a name such as "all_reduce_perf", "AllGather" or "gemm" holds.
std::optional<Kind> KindIn(std::string_view name);

// Reads the output of nccl-tests or a table. Gives at least one, and warns of rows that it skips.
absl::StatusOr<std::vector<Measurement>> ReadMeasurements(const File& file, Context& context);

}  // namespace shardc::calibration
