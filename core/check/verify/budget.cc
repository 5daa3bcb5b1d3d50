#include "core/check/verify/budget.h"

#include <algorithm>
#include <cstdint>
#include <memory>
#include <string_view>
#include <utility>

#include "absl/strings/str_cat.h"
#include "core/base/arithmetic.h"
#include "core/base/diagnostic.h"
#include "core/base/limits.h"
#include "core/base/status_macros.h"

namespace shardc {
namespace {

constexpr int64_t kTensorOverhead = 192;
constexpr int64_t kWorkPerCheck = 1 << 16;
constexpr int64_t kWorkPerMicrosecond = 256;
constexpr int64_t kWorkPerReport = 1 << 24;

struct Held {
  Held(Tensor held, int64_t& total) : tensor(std::move(held)), total(total) {
    total += HeldBytes(tensor.type);
  }
  Held(const Held&) = delete;
  Held& operator=(const Held&) = delete;
  ~Held() { total -= HeldBytes(tensor.type); }

  Tensor tensor;
  int64_t& total;
};

}  // namespace

absl::Status Inconclusive(std::string_view code, std::string_view cause, std::string_view fix) {
  return Unsupported(code, cause, fix);
}

int64_t HeldBytes(const Type& type) {
  return SaturatingAdd(SaturatingMultiply(type.ElementCount(), sizeof(Scalar)), kTensorOverhead);
}

absl::Status Budget::Spend(int64_t work) {
  RETURN_IF_ERROR(pace_.status());
  done_ = SaturatingAdd(done_, work);
  if (done_ < next_check_) return absl::OkStatus();
  if (done_ > context_.limits().max_verify_work) {
    return Inconclusive("VERIFY_BUDGET_SPENT",
                        absl::StrCat("the run went past the limit of ",
                                     context_.limits().max_verify_work, " scalar operations"),
                        "verify a smaller version of the program");
  }
  const int64_t unpolled = done_ - next_check_ + kWorkPerCheck;
  next_check_ = done_ + kWorkPerCheck;
  if (expected_ > 0 && done_ >= next_report_) {
    next_report_ = done_ + kWorkPerReport;
    // Loops make a run longer than was expected.
    while (expected_ <= done_) expected_ = SaturatingMultiply(expected_, 2);
    context_.ReportProgress(done_, expected_);
  }
  return context_.Poll(unpolled / kWorkPerMicrosecond);
}

absl::Status Budget::CanHold(const Type& type) const {
  const int64_t limit = context_.limits().max_verify_bytes;
  if (SaturatingAdd(held_bytes_, HeldBytes(type)) <= limit) return absl::OkStatus();
  return Inconclusive("VERIFY_BUDGET_SPENT",
                      absl::StrCat("holding ", FormatType(type),
                                   " takes the run past the limit of ", limit, " bytes"),
                      "verify a smaller version of the program");
}

absl::StatusOr<Tensor> Budget::Make(const Type& type, Scalar fill) {
  RETURN_IF_ERROR(CanHold(type));
  return Filled(type, fill, pace_);
}

TensorPtr Budget::Keep(Tensor tensor) {
  const auto held = std::make_shared<Held>(std::move(tensor), held_bytes_);
  return {held, &held->tensor};
}

}  // namespace shardc
