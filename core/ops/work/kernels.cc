#include "core/ops/work/kernels.h"

#include <array>
#include <cmath>
#include <cstddef>
#include <string>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "core/base/arithmetic.h"
#include "core/base/diagnostic.h"
#include "core/base/status_macros.h"
#include "core/ir/attribute_keys.h"
#include "core/ops/rules/rules.h"
#include "core/ops/table.h"
#include "core/ops/work/attention.h"
#include "core/ops/work/config.h"
#include "core/ops/work/flops.h"
#include "core/ops/work/grouped.h"

namespace shardc {
namespace {

std::optional<FlopsEstimate> NoProducts(const OpView& /*op*/) { return FlopsEstimate(); }

struct Kernel {
  std::string_view prefix;  // Of its name, or of its target if it has none.
  KernelFunction* flops;
  bool estimate_ignores_mask = false;  // If so, its own cost estimate is not used.
};
constexpr auto kKernels = std::to_array<Kernel>({
    {"splash_mha_", SplashAttention},
    {"splash_mqa_", SplashAttention},
    {"_flash_attention_", TpuFlashAttention, /*estimate_ignores_mask=*/true},
    {"mha_forward", TritonAttention},
    {"mha_backward", TritonAttention},
    {"mha_preprocess_backward", NoProducts},
    {"__cudnn$fmha", CudnnAttention},
    {"cudnn_attention_", WrappedCudnnAttention},
});

// An attribute's text, whether a request gave it as a string or MLIR did: "2*a0" or 128 : i64.
// What a Pallas call says of itself, on TPUs and on GPUs.
std::optional<Figure> CostEstimate(const OpView& op) {
  for (const char* field : {"cost_estimate", "cost_estimate_json"}) {
    const std::optional<int64_t> flops = LeadingCount(FieldOf(FieldOf(op, field), "flops"));
    if (flops.has_value()) return Counted(*flops, true);
  }
  return std::nullopt;
}

FlopsEstimate Estimate(const OpView& op) {
  const std::optional<Figure> own = CostEstimate(op);
  if (const std::optional<FlopsEstimate> grouped = GroupedMatmul(op, own)) return *grouped;
  const std::string_view name = KernelSelector(op);
  for (const Kernel& kernel : kKernels) {
    if (!name.starts_with(kernel.prefix) || (own.has_value() && !kernel.estimate_ignores_mask))
      continue;
    if (const std::optional<FlopsEstimate> known = kernel.flops(op)) return *known;
  }
  return {own.value_or(UnknownFlops(op))};
}

absl::Status BadFlops(std::string_view cause) {
  return InvalidInput("INVALID_FLOPS", absl::StrCat("the flops ", cause),
                      "write a product like 2*a0*a1*b1, where b1 is dimension 1 of the second "
                      "operand");
}

// Clears `exact` if the term is a dynamic size, which counts as 1.
absl::StatusOr<double> ParseTerm(std::string_view term, const OpView& op, bool& exact) {
  term = absl::StripAsciiWhitespace(term);
  double number = 0;
  if (absl::SimpleAtod(term, &number) && std::isfinite(number) && number >= 0) return number;
  uint32_t dim = 0;
  if (term.empty() || !absl::ascii_islower(term[0]) || !absl::SimpleAtoi(term.substr(1), &dim)) {
    return BadFlops(absl::StrCat("cannot be read at `", term.substr(0, 20), "`"));
  }
  const int operand = term[0] - 'a';
  if (operand >= op.operand_count() || dim >= op.operand_type(operand).dims.size()) {
    return BadFlops(absl::StrCat("name `", term, "`, but ", OpTitle(op), " has no dimension ", dim,
                                 " in operand ", operand));
  }
  const Figure size = SizeOf(op.operand_type(operand).dims[dim]);
  exact = exact && size.exact;
  return static_cast<double>(size.value);
}

}  // namespace

absl::StatusOr<Figure> ParseFlops(std::string_view formula, const OpView& op) {
  constexpr size_t kLongest = 1024;
  if (formula.size() > kLongest) return BadFlops("are too long");
  double product = 1;
  bool exact = true;
  for (bool divides = false;;) {
    const size_t end = formula.find_first_of("*/");
    ASSIGN_OR_RETURN(const double term, ParseTerm(formula.substr(0, end), op, exact));
    if (divides && term == 0) return BadFlops("divide by zero");
    product = divides ? product / term : product * term;
    if (end == std::string_view::npos) break;
    divides = formula[end] == '/';
    formula.remove_prefix(end + 1);
  }
  return Rounded(product, exact);
}

absl::StatusOr<std::optional<Figure>> StatedFlops(const OpView& op) {
  const Attribute* stated = op.attributes().Find(kStatedFlops);
  if (stated == nullptr) return std::nullopt;
  if (stated->kind != AttributeKind::kInts) return ParseFlops(Unquoted(stated->text), op);
  if (stated->ints[0] < 0) return BadFlops("are negative");
  // A part of a call of dynamic size has a second entry.
  return Counted(stated->ints[0], stated->ints.size() == 1);
}

Attributes AttributesOfPart(const OpView& op, int64_t parts) {
  Attributes attributes = op.attributes();
  attributes.Remove(kWrittenRule);
  std::optional<Figure> whole = StatedFlops(op).value_or(std::nullopt);
  // A count that rests on an assumption is made again for the part, and so keeps its warning.
  if (!whole.has_value() && parts > 1 && FlopsAssumption(op).empty()) whole = CostEstimate(op);
  if (!whole.has_value()) return attributes;
  const int64_t flops = whole->value == kSaturated ? kSaturated : CeilDivide(whole->value, parts);
  return attributes.SetInts(kStatedFlops, whole->exact ? Dims{flops} : Dims{flops, kDynamic});
}

std::string_view KernelName(const OpView& op) {
  if (op.kind() != OpKind::kCustomCall) return {};
  if (op.attributes().Has(attr::kKernelName))
    return Unquoted(op.attributes().Text(attr::kKernelName));
  if (Has(op, Trait::kPartitionedByCallback)) return WrappedCudnnName(op);
  if (Info(op).flops != KernelFlops) return {};
  const std::string_view name = FieldOf(op, "kernel_name");
  return LeadingWord(name.empty() ? FieldOf(op, "name") : name);
}

std::string_view KernelSelector(const OpView& op) {
  if (op.kind() != OpKind::kCustomCall) return OpName(op);
  const std::string_view name = KernelName(op);
  return name.empty() ? op.attributes().Text(attr::kCallTargetName) : name;
}

std::string_view FlopsAssumption(const OpView& op) {
  FlopsFunction* const flops = Info(op).flops;
  if (flops == nullptr || op.attributes().Has(kStatedFlops)) return {};
  if (flops == KernelFlops) return Estimate(op).assumption;
  if (flops == RaggedDotFlops) return RaggedDot(op).assumption;
  const Figure counted = flops(op);
  const bool typical = Has(op, Trait::kOpaque) && !counted.exact && counted.value > 0 &&
                       counted.value < kSaturated && op.operand_type(0).IsStatic();
  return typical ? "as for a typical matrix, as its algorithm depends on the data" : "";
}

double NeededShare(const OpView& op) {
  return Info(op).flops == KernelFlops ? Estimate(op).needed_share : 1;
}

Figure UnknownFlops(const OpView& /*op*/) { return {0, false}; }

Figure KernelFlops(const OpView& op) { return Estimate(op).flops; }

}  // namespace shardc
