#include "core/ops/sizes/static_form.h"

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "core/ir/attribute_keys.h"
#include "core/ops/eval/fold.h"
#include "core/ops/table.h"

namespace shardc {
namespace {

using enum OpKind;

constexpr TextKey kShapeOperands("indices_of_shape_operands");
// It stands inside the dictionary "mhlo.backend_config".
constexpr IntsKey kApproximateK("top_k");
constexpr SizeOperands::Use kShape;

SizeOperands Last(const OpView& op, OpKind kind, std::initializer_list<SizeOperands::Use> uses) {
  return {kind, op.operand_count() - static_cast<int>(uses.size()), uses};
}

// Whether its last operands are the shapes of its results, in order.
bool EndsWithShapes(const OpView& op) {
  std::vector<int> last;
  last.reserve(op.result_count());
  for (int i = op.result_count(); i > 0; --i) last.push_back(op.operand_count() - i);
  const std::string list = absl::StrJoin(last, ", ");
  const std::string_view text = op.attributes().Text(kShapeOperands);
  return absl::StrContains(text, absl::StrCat("<", list, ">")) ||
         absl::StrContains(text, absl::StrCat("<[", list, "]>"));
}

std::optional<SizeOperands> OfCustomCall(const OpView& op) {
  const std::string_view target = op.attributes().Text(attr::kCallTargetName);
  SizeOperands sizes = Last(op, kCustomCall, {});
  if (target == "stablehlo.dynamic_top_k") {
    sizes = Last(op, kTopK, {{attr::kK}});
  } else if (target == "stablehlo.dynamic_rng_bit_generator" && op.result_count() == 2) {
    sizes = Last(op, kRngBitGenerator, {{.result = 1}});
  } else if (target == "stablehlo.dynamic_reduce_window") {
    sizes = Last(op, kReduceWindow,
                 {{attr::kWindowDimensions},
                  {attr::kWindowStrides},
                  {attr::kBaseDilations},
                  {attr::kWindowDilations},
                  {attr::kPadding}});
  } else if (target == "stablehlo.dynamic_approx_top_k") {
    sizes = Last(op, kCustomCall, {{kApproximateK}});
  }
  if (op.attributes().Has(kShapeOperands)) {
    if (!EndsWithShapes(op)) return std::nullopt;
    for (int i = 0; i < op.result_count(); ++i) sizes.uses.push_back({.result = i});
    sizes.first -= op.result_count();
  }
  if (sizes.uses.empty() || sizes.first < 0) return std::nullopt;
  for (int i = 0; i < std::ssize(sizes.uses); ++i) {
    const Type& type = op.operand_type(sizes.first + i);
    const SizeOperands::Use& use = sizes.uses[i];
    const bool fits =
        !use.attribute.empty() || type.dims == Dims{op.result_type(use.result).rank()};
    if (!IsFoldable(type) || !fits) return std::nullopt;
  }
  return sizes;
}

// "[a, b, c]" without its last `count` layouts.
std::string WithoutLastLayouts(std::string_view list, size_t count) {
  for (; count > 0; --count) list = list.substr(0, list.rfind("dense"));
  list = list.substr(0, list.find_last_not_of(", ") + 1);
  return absl::StrCat(list, "]");
}

// Those that are left of a custom call, before the sizes are added.
Attributes CustomCallAttributes(const OpView& op, const SizeOperands& sizes) {
  Attributes attributes;
  if (sizes.static_kind == kRngBitGenerator) {
    const std::string_view written = op.attributes().Text(attr::kRngAlgorithm);
    for (const std::string_view name : {"DEFAULT", "THREE_FRY", "PHILOX"}) {
      if (absl::StrContains(written, name)) {
        attributes.SetText(attr::kRngAlgorithm, AttributeKind::kWord, name);
      }
    }
  } else if (sizes.static_kind == kCustomCall) {
    attributes = Attributes(op.attributes()).Remove(kShapeOperands);
    if (const Attribute* layouts = op.attributes().Find(AttributeKey("operand_layouts"))) {
      const std::string rest = WithoutLastLayouts(layouts->text, sizes.uses.size());
      attributes.SetText(TextKey(layouts->name), layouts->kind, op.program().tables().Keep(rest));
    }
  }
  return attributes;
}

void SetApproximateK(const OpView& op, DimSpan k, Attributes& attributes) {
  const std::string_view config = op.attributes().Text(attr::kMhloBackendConfig);
  const std::string_view entries = absl::StripAsciiWhitespace(config.substr(0, config.rfind('}')));
  const std::string text = absl::StrCat(entries.size() > 1 ? absl::StrCat(entries, ", ") : "{",
                                        kApproximateK, " = ", absl::StrJoin(k, ""), " : i64}");
  attributes.SetText(attr::kMhloBackendConfig, AttributeKind::kRaw,
                     op.program().tables().Keep(text));
  attributes.SetText(attr::kCallTargetName, AttributeKind::kString, "ApproxTopK");
}

}  // namespace

int SizeOperands::Giving(std::string_view attribute, int result) const {
  const auto* use = absl::c_find_if(
      uses, [&](const Use& u) { return u.attribute == attribute && u.result == result; });
  return use == uses.end() ? -1 : first + static_cast<int>(use - uses.begin());
}

std::optional<SizeOperands> SizeOperandsOf(const OpView& op) {
  switch (op.kind()) {
    case kDynamicBroadcastInDim:
      return Last(op, kBroadcastInDim, {kShape});
    case kDynamicIota:
      return Last(op, kIota, {kShape});
    case kDynamicReshape:
      return Last(op, kReshape, {kShape});
    case kDynamicConv:
      return Last(op, kConvolution, {{attr::kPadding}});
    case kDynamicGather:
      return Last(op, kGather, {{attr::kSliceSizes}});
    case kDynamicPad:
      return Last(op, kPad,
                  {{attr::kEdgePaddingLow}, {attr::kEdgePaddingHigh}, {attr::kInteriorPadding}});
    case kRealDynamicSlice:
      return Last(op, kSlice, {{attr::kStartIndices}, {attr::kLimitIndices}, {attr::kStrides}});
    case kCustomCall:
      return OfCustomCall(op);
    default:
      return std::nullopt;
  }
}

StaticForm MakeStatic(const OpView& op, const SizeOperands& sizes, absl::Span<const Dims> values) {
  StaticForm form{sizes.static_kind,
                  op.kind() == kCustomCall ? CustomCallAttributes(op, sizes) : op.attributes()};
  form.attributes.Remove(AttributeKey("known_expanding_dimensions"))
      .Remove(AttributeKey("known_nonexpanding_dimensions"));
  for (const ValueId result : op.results()) form.results.push_back(op.program().type(result));
  for (size_t i = 0; i < values.size(); ++i) {
    const SizeOperands::Use& use = sizes.uses[i];
    if (use.attribute.empty()) {
      form.results[use.result].dims = values[i];
    } else if (use.attribute == kApproximateK) {
      SetApproximateK(op, values[i], form.attributes);
    } else {
      form.attributes.SetInts(use.attribute, values[i]);
    }
  }
  return form;
}

}  // namespace shardc
