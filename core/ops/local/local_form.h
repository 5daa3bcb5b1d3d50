// What a device runs in place of one op.
//
// For most ops that is the op itself on tiles. An op has a form of its own only if an attribute
// holds a size, or to split a windowed factor.
#pragma once

#include <cstdint>
#include <vector>

#include "absl/functional/function_ref.h"
#include "core/base/pace.h"
#include "core/ops/builder.h"
#include "core/ops/local/exchange.h"
#include "core/ops/local/op_layout.h"

namespace shardc {

// An op on its way to the devices.
struct LocalOp {
  // The op itself, with these operands and attributes, and results of `result_types`.
  Values Emit(Builder& b, ValueSpan inputs, const Attributes& attributes) const;
  Values Emit(Builder& b, ValueSpan inputs, AttributesId attributes,
              absl::Span<const TypeId> types) const;
  // An operand along one dimension of `windows`.
  Row RowOf(int operand, int64_t dim) const;
  // The axes of a parallel dimension of the first result.
  AxisList ResultAxes(int64_t dim) const;
  const Type& result_type() const { return op.program().tables()[result_types[0]]; }

  OpView op;
  const FactorRule& rule;
  const OpLayout& layout;
  Values operands;                               // Tiles.
  absl::Span<const TypeId> result_types;         // Of tiles.
  std::vector<SplitDim> windows;                 // The first operand's split windowed dimensions.
  absl::FunctionRef<ValueId(ValueId)> captured;  // For the op's regions.
  Pace& pace;
};

// What devices pass to each other within a local form.
enum class Exchanged : uint8_t { kShiftedRows, kHalos, kCandidates };

// What is known beforehand of the ops that a device runs in place of one.
enum class Emitted : uint8_t {
  kAnyOps,
  kItself,  // The op with its attributes, on its tiles.
  // Nothing, as the result is the first tile; or one call of Builder::Add() on the tiles, which is
  // the same for equal ops in one layout.
  kAtMostOneOp,
};

struct LocalForm {
  Values (*emit)(Builder& b, const LocalOp& local) = nullptr;
  // Whether it can split this windowed dimension of its first operand `count` ways.
  bool (*can_split)(const OpView& op, int64_t dim, int64_t count) = nullptr;
  // Whether splitting a windowed factor that the results lack leaves them partial sums.
  bool sums_windows = false;
  // Which of OpLayout::whole_operands and whole_results it can take.
  OperandSet may_be_whole = 0;
  bool may_give_whole = false;
  bool takes_dynamic_sizes = false;
  Exchanged exchanges = Exchanged::kShiftedRows;
  // What takes its place if the op has bands: see bands.h.
  const LocalForm* with_bands = nullptr;
  // Where no windowed factor is split. With kItself, `emit` is then not called.
  Emitted without_windows = Emitted::kAnyOps;
};

inline bool AlwaysSplits(const OpView& /*op*/, int64_t /*dim*/, int64_t /*count*/) { return true; }

extern const LocalForm kPlainForm, kOpaqueForm;
// sources.cc
extern const LocalForm kConstantForm, kIotaForm, kEmptyForm, kDimensionSizeForm;
// sized.cc
extern const LocalForm kSizedForm;
// shifts.cc
extern const LocalForm kSliceForm, kPadForm, kConcatenateForm, kReverseForm;
// indexing.cc
extern const LocalForm kDynamicSliceForm, kDynamicUpdateSliceForm;
// gather_scatter.cc
extern const LocalForm kGatherForm, kScatterForm;
// halos.cc
extern const LocalForm kConvolutionForm, kReduceWindowForm;
// select_and_scatter.cc
extern const LocalForm kSelectAndScatterForm;
// ragged_dot.cc
extern const LocalForm kRaggedDotForm;
// candidates.cc
extern const LocalForm kReduceForm, kTopKForm, kApproxTopKForm;

const LocalForm& LocalFormOf(const OpView& op);

// Emits the op in a legal layout. `operands` are its tiles in that layout, and
// `result_types` the types of its results' tiles. If `pace` stops, the results are of those
// types but wrong.
Values EmitLocal(Builder& b, const OpView& op, const FactorRule& rule, const OpLayout& layout,
                 ValueSpan operands, absl::Span<const TypeId> result_types,
                 absl::FunctionRef<ValueId(ValueId)> captured, Pace& pace);

// Of EmitLocal().
Emitted WhatIsEmitted(const OpView& op, const FactorRule& rule, const OpLayout& layout);

// Emits an op that a callback partitions, as one of `parts` equal parts of it.
Values EmitOnTiles(Builder& b, const OpView& op, ValueSpan operands,
                   absl::Span<const TypeId> result_types, int64_t parts,
                   absl::FunctionRef<ValueId(ValueId)> captured);

// Emits an op that takes no layout of its own: a constraint, or an op without a rule, which every
// device runs on whole operands. `manual` has the axes of the manual regions around it.
Values EmitWhole(Builder& b, const OpView& op, ValueSpan operands, AxisSpan manual,
                 absl::FunctionRef<ValueId(ValueId)> captured);

}  // namespace shardc
