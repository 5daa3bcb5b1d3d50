#include "core/formats/text/expand.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <numeric>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "core/base/diagnostic.h"
#include "core/base/status_macros.h"
#include "core/formats/text/call_marks.h"
#include "core/formats/text/cursor.h"
#include "core/formats/text/einsum.h"
#include "core/formats/text/frontend_attributes.h"
#include "core/formats/text/hlo_import.h"
#include "core/formats/text/inline.h"
#include "core/formats/text/round_trip.h"
#include "core/formats/text/scaled_dot.h"
#include "core/formats/text/scan.h"
#include "core/ir/attribute_keys.h"
#include "core/ops/attribute_syntax.h"
#include "core/ops/table.h"

namespace shardc {
namespace {

using Results = absl::StatusOr<ValueList>;

// `2.5 : f32` or `#complex.number<:f32 1.0, 2.0> : complex<f32>`, as dense<...> would hold it.
std::string ScalarAsLiteral(std::string_view attribute) {
  if (!absl::ConsumePrefix(&attribute, "#complex.number<:")) {
    return std::string(absl::StripAsciiWhitespace(attribute.substr(0, attribute.find(':'))));
  }
  attribute = attribute.substr(0, attribute.find('>'));
  return absl::StrCat("(", attribute.substr(attribute.find(' ') + 1), ")");
}

// A composite lists the fields of the dimension numbers in order, each as dense<...>, and the
// precisions as strings.
std::optional<Attributes> RaggedDotAttributes(std::string_view parameters) {
  Attributes attributes;
  for (const AttributeSyntax& syntax : Info(OpKind::kRaggedDot).attributes) {
    const std::string_view value = RawEntry(parameters, syntax.name);
    if (syntax.form == AttributeForm::kEnumList) {
      Dims cases;
      for (const std::string_view word :
           absl::StrSplit(value, absl::ByAnyChar("[], \""), absl::SkipEmpty())) {
        cases.push_back(std::ranges::find(syntax.words, word) - syntax.words.begin());
        if (cases.back() == std::ssize(syntax.words)) return std::nullopt;
      }
      if (std::ranges::count(cases, 0) < std::ssize(cases))
        attributes.SetInts(syntax.ints_key(), cases);
    } else if (syntax.form == AttributeForm::kFields) {
      const std::vector<std::string_view> fields = absl::StrSplit(value, "dense<");
      if (fields.size() != syntax.fields.size() + 1) return std::nullopt;
      for (size_t i = 1; i < fields.size(); ++i) {
        Dims dims;
        for (const std::string_view dim :
             absl::StrSplit(fields[i].substr(0, fields[i].find('>')), absl::ByAnyChar("[], "),
                            absl::SkipEmpty())) {
          if (!absl::SimpleAtoi(dim, &dims.emplace_back())) return std::nullopt;
        }
        attributes.SetInts(syntax.fields[i - 1], dims);
      }
    }
  }
  return attributes;
}

class Expander {
 public:
  Expander(const WrittenOp& op, Builder& builder, FunctionTable& functions)
      : op_(op),
        builder_(builder),
        functions_(functions),
        tables_(builder.program().tables()),
        attributes_(tables_[op.attributes]) {}

  Results Run() {
    switch (op_.form->expansion) {
      case Expansion::kBroadcast:
        return Broadcast();
      case Expansion::kBroadcastOperands:
        return BroadcastOperands();
      case Expansion::kCall:
        return Call();
      case Expansion::kCallRegion:
        return CallRegion();
      case Expansion::kComposite:
        return Composite();
      case Expansion::kConstantLike:
        return ConstantLike();
      case Expansion::kCrossReplicaSum:
        return CrossReplicaSum();
      case Expansion::kDot:
        return Dot();
      case Expansion::kEinsum:
        return Einsum();
      case Expansion::kForward:
        return op_.operands;
      case Expansion::kIf:
        return If();
      case Expansion::kIndexSelect:
        return IndexSelect();
      case Expansion::kKeep:
        return Keep();
      case Expansion::kShardyCollective:
        return Add(OpKind::kReshard, op_.operands, Attributes());
      case Expansion::kTupleElement:
        return TupleElement();
      default:
        return Plain();
    }
  }

 private:
  Results Plain() {
    const OpKind kind = op_.form->kind;
    if (kind == OpKind::kCustomCall) return CustomCall();
    if (kind == OpKind::kUnknown) return WithNesting(attributes_);
    if (kind == OpKind::kTopK && attributes_.Text(TextKey("largest")) == "false") {
      return Unsupported("UNSUPPORTED_OP", "`mhlo.topk` asks for the smallest elements",
                         "negate its operand and its values, or sort");
    }
    // Without a mesh, it has no axes to make manual.
    if (kind == OpKind::kManualComputation && tables_.meshes().empty()) return CallRegion();
    if (HasBuffers() && !Info(kind).Has(Trait::kPartitionedRegions | Trait::kLanes)) {
      return Malformed("takes tensors, and no `memref`");
    }
    if (const Attribute* value =
            kind == OpKind::kConstant ? attributes_.Find(attr::kValue) : nullptr;
        value != nullptr && value->kind == AttributeKind::kWord) {
      // It can be planned for, but nothing may take it for a known value.
      return Add(
          OpKind::kCustomCall, op_.operands,
          Attributes().SetText(attr::kCallTargetName, AttributeKind::kString, "elided_constant"));
    }
    if (kind == OpKind::kDotGeneral && op_.operands.size() > 2) {
      RETURN_IF_ERROR(ExpectOperands(op_.operands.size()));
      return AddScaledDot(op_, builder_);
    }
    if (kind == OpKind::kSort && !op_.operands.empty()) {
      const int64_t dimension = attributes_.Int(attr::kDimension, -1);
      const int rank = operand(0).rank();
      if (dimension < 0 && dimension >= -rank) {
        return Add(kind, op_.operands,
                   Attributes(attributes_).SetInt(attr::kDimension, dimension + rank), op_.regions);
      }
    }
    return Add(kind, op_.operands, op_.attributes, op_.regions);
  }

  // Some custom calls are how other ops are serialised.
  Results CustomCall() {
    std::string_view target = attributes_.Text(attr::kCallTargetName);
    if (target == "Sharding" && !attributes_.Has(kHloSharding) &&
        RawEntry(attributes_.Text(kFrontendAttributes), kRoundTripSharding).empty()) {
      return op_.operands;
    }
    // A buffer is planned as the tensor that it holds.
    if (HasBuffers() && (target == "Pin" || target == "Unpin")) return op_.operands;
    // These say where or when an op runs, and the pairs stand for one op.
    if (const DimSpan called = attributes_.Ints(kCalledComputations);
        called.size() == 1 && (target == "fused" || target == "compute-on-start")) {
      return Add(OpKind::kCall, op_.operands, CallAttributes(called[0]));
    }
    if (target == "xla.async_dynamic_update_slice_start") {
      return Add(OpKind::kDynamicUpdateSlice, op_.operands, Attributes());
    }
    if (target == "compute-on-done" || target == "xla.async_dynamic_update_slice_done") {
      return op_.operands;
    }
    if (absl::ConsumePrefix(&target, "mhlo.")) {
      if (auto results = StandIn(target, attributes_.Text(TextKey("mhlo.attributes"))))
        return *results;
    }
    return WithNesting(attributes_);
  }

  Results Composite() {
    if (std::string_view name = attributes_.Text(kCompositeName);
        absl::ConsumePrefix(&name, "chlo.")) {
      if (auto results = StandIn(name, attributes_.Text(kCompositeAttributes))) return *results;
    }
    return Call();
  }

  // Adds the op that has this name without its dialect, if there is one.
  std::optional<ValueList> StandIn(std::string_view name, std::string_view parameters) {
    if (name == "topk" || name == "top_k") {
      if (RawEntry(parameters, "largest") == "false" || op_.result_types.leaves.empty() ||
          result().rank() == 0 || result().dims.back() == kDynamic) {
        return std::nullopt;
      }
      return Add(OpKind::kTopK, op_.operands, Attributes().SetInt(attr::kK, result().dims.back()));
    }
    if (name == "ragged_dot") {
      const std::optional<Attributes> attributes = RaggedDotAttributes(parameters);
      if (!attributes.has_value()) return std::nullopt;
      return Add(OpKind::kRaggedDot, op_.operands, *attributes);
    }
    const std::optional<OpKind> kind = ElementwiseNamed(name);
    if (!kind.has_value() || !Info(*kind).attributes.empty()) return std::nullopt;
    return Add(*kind, op_.operands, Attributes());
  }

  // For an op that is exported as it was written.
  Results WithNesting(Attributes marked) {
    if (HasBuffers()) marked.SetInt(kTakesBuffers, 1);
    if (op_.operand_types.HasTuples()) {
      marked.SetText(kOperandNesting, AttributeKind::kString, op_.operand_types.nesting);
    }
    if (op_.result_types.HasTuples()) {
      marked.SetText(kResultNesting, AttributeKind::kString, op_.result_types.nesting);
    }
    return Add(op_.form->kind, op_.operands, marked, op_.regions);
  }

  // The generic form, in which it is exported, must say where the carries of a scan begin.
  Results Keep() {
    if (op_.form->name == "chlo.scan") {
      if (std::optional<ValueList> results = AddCumulative(op_, builder_)) return *results;
    }
    if (op_.carry_count < 0) return WithNesting(attributes_);
    const auto segments = [&](size_t count) {
      return absl::StrCat("array<i32: ", static_cast<int>(count) - op_.carry_count, ", ",
                          op_.carry_count, ">");
    };
    return WithNesting(Attributes(attributes_)
                           .SetText(TextKey("operandSegmentSizes"), AttributeKind::kRaw,
                                    segments(op_.operands.size()))
                           .SetText(TextKey("resultSegmentSizes"), AttributeKind::kRaw,
                                    segments(op_.result_types.leaves.size())));
  }

  Results Call() {
    if (!attributes_.Has(kCallee)) return Malformed("names no function");
    return Add(OpKind::kCall, op_.operands, CallAttributes(attributes_.Int(kCallee)));
  }

  Attributes CallAttributes(int64_t callee) const {
    Attributes call = Attributes().SetInt(kCallee, callee);
    const auto keep = [&](AttributeKey name) {
      if (const Attribute* attribute = attributes_.Find(name)) call.Set(*attribute);
    };
    keep(kFrontendAttributes);
    if (op_.form->expansion != Expansion::kComposite || !op_.regions.empty()) return call;
    keep(kCompositeVersion);
    keep(kCompositeAttributes);
    const std::string quoted = absl::StrCat("\"", attributes_.Text(kCompositeName), "\"");
    return call.SetText(kCompositeName, AttributeKind::kRaw, tables_.Keep(quoted));
  }

  Results CallRegion() {
    if (op_.regions.size() != 1) return Malformed("must have one region");
    const int32_t index = functions_.Add({.name = op_.form->name, .body = op_.regions[0]});
    const bool captures = builder_.program().region(op_.regions[0]).arguments.empty();
    return Add(OpKind::kCall, captures ? ValueSpan() : op_.operands, CallAttributes(index));
  }

  Results If() {
    if (op_.operands.size() != 1 || op_.regions.size() != 2 ||
        operand(0) != Type{.element = ElementType::kI1}) {
      return Malformed("must have one operand of type tensor<i1>, and two regions");
    }
    const ValueId index = builder_.Convert(op_.operands[0], ElementType::kI32);
    return Add(OpKind::kCase, {index}, op_.attributes, {op_.regions[1], op_.regions[0]});
  }

  Results TupleElement() {
    std::string_view nesting = op_.operand_types.nesting;
    if (ItemSizes(nesting).size() != 1 || !absl::ConsumePrefix(&nesting, "(")) {
      return Malformed("must have one operand, a tuple");
    }
    nesting.remove_suffix(1);
    const auto sizes = ItemSizes(nesting);
    const int64_t index = attributes_.Int(IntsKey("index"), -1);
    if (index < 0 || index >= std::ssize(sizes)) return Malformed("has an index out of range");
    const auto* first = op_.operands.begin() + std::reduce(sizes.begin(), sizes.begin() + index);
    return ValueList(first, first + sizes[index]);
  }

  Results Broadcast() {
    RETURN_IF_ERROR(ExpectOperands(1));
    const DimSpan sizes = attributes_.Ints(IntsKey("broadcast_sizes"));
    Dims shape(sizes.begin(), sizes.end());
    shape.insert(shape.end(), operand(0).dims.begin(), operand(0).dims.end());
    if (shape != result().dims) return Malformed("has sizes that do not give its result type");
    return ValueList{
        builder_.Broadcast(op_.operands[0], shape, DimRange(std::ssize(sizes), std::ssize(shape)))};
  }

  Results BroadcastOperands() {
    RETURN_IF_ERROR(ExpectOperands(op_.form->kind == OpKind::kSelect ? 3 : 2));
    const int rank = result().rank();
    const DimSpan given = attributes_.Ints(attr::kBroadcastDimensions);
    ValueList operands;
    for (const ValueId value : op_.operands) {
      const int own = builder_.type(value).rank();
      const Dims trailing = DimRange(rank - own, rank);
      operands.push_back(builder_.Broadcast(value, result().dims,
                                            own < rank && !given.empty() ? given : trailing));
    }
    return Add(op_.form->kind, operands,
               Attributes(attributes_).Remove(attr::kBroadcastDimensions));
  }

  Results ConstantLike() {
    RETURN_IF_ERROR(ExpectOperands(1));
    const std::string literal = ScalarAsLiteral(attributes_.Text(attr::kValue));
    return Add(OpKind::kConstant, {},
               Attributes().SetText(attr::kValue, AttributeKind::kLiteral, literal));
  }

  Results CrossReplicaSum() {
    RETURN_IF_ERROR(ExpectOperands(1));
    return Add(OpKind::kAllReduce, op_.operands, op_.attributes,
               {builder_.BinaryRegion(OpKind::kAdd, result().WithDims({}))});
  }

  Results Dot() {
    RETURN_IF_ERROR(ExpectOperands(2));
    return Add(OpKind::kDotGeneral, op_.operands,
               Attributes(attributes_)
                   .SetInt(attr::kLhsContractingDimensions, operand(0).rank() - 1)
                   .SetInt(attr::kRhsContractingDimensions, 0));
  }

  Results Einsum() {
    RETURN_IF_ERROR(ExpectOperands(op_.form->name == "stablehlo.einsum" ? 2 : 1));
    ASSIGN_OR_RETURN(const ValueId value,
                     AddEinsum(builder_, attributes_.Text(TextKey("einsum_config")), op_.operands,
                               result().element));
    return ValueList{value};
  }

  // The result is the operand with dimension `dim` replaced by the index's own dimensions.
  Results IndexSelect() {
    RETURN_IF_ERROR(ExpectOperands(2));
    const auto wrap = [](int64_t d, int rank) { return d < 0 ? d + rank : d; };
    const int index_rank = operand(1).rank();
    const int64_t dim = wrap(attributes_.Int(IntsKey("dim")), operand(0).rank());
    const int64_t batch = wrap(attributes_.Int(IntsKey("batch_dims")), index_rank);
    if (batch < 0 || batch > dim || batch > index_rank || dim >= operand(0).rank()) {
      return Malformed("has `dim` or `batch_dims` out of range");
    }
    Dims offsets = DimRange(batch, dim);
    for (int64_t d = dim + index_rank - batch; d < result().rank(); ++d) offsets.push_back(d);
    Dims sizes = operand(0).dims;
    std::fill_n(sizes.begin(), batch, 1);
    sizes[dim] = 1;
    return Add(OpKind::kGather, op_.operands,
               Attributes()
                   .SetInts(attr::kOffsetDims, offsets)
                   .SetInt(attr::kCollapsedSliceDims, dim)
                   .SetInts(attr::kOperandBatchingDims, DimRange(0, batch))
                   .SetInts(attr::kStartIndicesBatchingDims, DimRange(0, batch))
                   .SetInt(attr::kStartIndexMap, dim)
                   .SetInt(attr::kIndexVectorDim, index_rank)
                   .SetInts(attr::kSliceSizes, sizes));
  }

  // Both add an op that has the written result types.
  ValueList Add(OpKind kind, ValueSpan operands, AttributesId attributes,
                absl::Span<const RegionId> regions = {}) {
    ValueList results;
    for (const ValueId value :
         builder_.AddOp({kind, operands, op_.result_types.leaves, attributes, regions, {}})) {
      results.push_back(value);
    }
    return results;
  }
  ValueList Add(OpKind kind, ValueSpan operands, const Attributes& attributes,
                absl::Span<const RegionId> regions = {}) {
    return Add(kind, operands, tables_.Intern(attributes), regions);
  }

  absl::Status ExpectOperands(size_t count) const {
    if (op_.operands.size() == count && op_.result_types.leaves.size() == 1) return {};
    return Malformed(absl::StrCat("must have ", count, count == 1 ? " operand" : " operands",
                                  " and one result"));
  }

  absl::Status Malformed(std::string_view cause) const {
    return InvalidInput("INVALID_OP", absl::StrCat(Quoted(op_.form->name), " ", cause),
                        "correct the op");
  }

  bool HasBuffers() const { return op_.operand_types.has_buffers || op_.result_types.has_buffers; }
  const Type& operand(int i) const { return builder_.type(op_.operands[i]); }
  const Type& result() const { return tables_[op_.result_types.leaves[0]]; }

  const WrittenOp& op_;
  Builder& builder_;
  FunctionTable& functions_;
  Tables& tables_;
  const Attributes& attributes_;
};

}  // namespace

absl::StatusOr<ValueList> Expand(const WrittenOp& op, Builder& builder, FunctionTable& functions) {
  return Expander(op, builder, functions).Run();
}

}  // namespace shardc
