#include "core/formats/text/limit_errors.h"

#include "absl/strings/str_cat.h"
#include "core/base/diagnostic.h"
#include "core/base/limits.h"

namespace shardc {

absl::Status NestedTooDeeply(const Limits& limits) {
  return OverLimit("NESTING_TOO_DEEP",
                   absl::StrCat("the program nests deeper than the limit of ", limits.max_nesting),
                   "flatten it, or raise --max-nesting");
}

absl::Status TooManyOps(const Limits& limits) {
  return OverLimit("TOO_MANY_OPS",
                   absl::StrCat("with its calls inlined, the program is larger than the limit of ",
                                limits.max_ops, " ops"),
                   "use a loop, such as jax.lax.scan, for what repeats, or raise --max-ops");
}

absl::Status RankTooHigh(const Limits& limits) {
  return OverLimit("RANK_TOO_HIGH",
                   absl::StrCat("more dimensions than the limit of ", limits.max_rank),
                   "merge some dimensions, or raise --max-rank");
}

}  // namespace shardc
