#include "core/ops/sizes/infer_sizes.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/container/flat_hash_set.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/strip.h"
#include "core/base/status_macros.h"
#include "core/ir/attribute_keys.h"
#include "core/ir/literal.h"
#include "core/ops/eval/fold.h"
#include "core/ops/sizes/algebra.h"
#include "core/ops/sizes/result_sizes.h"
#include "core/ops/sizes/static_form.h"
#include "core/ops/table.h"
#include "core/ops/types/shape_check.h"

namespace shardc::sizes {
namespace {

using enum OpKind;

// Each pass starts from what the assertions said in the one before.
constexpr int kMostPasses = 8;

bool MayHoldSizes(const Type& type) {
  return IsFoldable(type) && type.ElementCount() > 0 && type.ElementCount() <= kSmallLiteral;
}

// Whether each element of its result is one of its operands', at a place that is fixed.
bool MovesElements(const OpView& op) {
  return op.kind() == kReshape || op.kind() == kBroadcastInDim || op.kind() == kConcatenate ||
         op.kind() == kSlice || op.kind() == kTranspose;
}

class SizeInference {
 public:
  SizeInference(Program& program, Context& context)
      : program_(program), context_(context), sizes_(program.value_ids().size()) {
    for (const ValueId value : program.value_ids()) written_.Add(program.value(value).type);
  }

  absl::StatusOr<Sizes> Run() && {
    const Region& main = program_.main();
    std::vector<Polynomials> shapes;
    for (const ValueId argument : main.arguments) {
      Polynomials& shape = shapes.emplace_back();
      for (const int64_t size : program_.type(argument).dims) {
        shape.push_back(size == kDynamic ? algebra_.NewVariable() : Polynomial::Constant(size));
      }
    }
    for (int pass = 0; pass < kMostPasses; ++pass) {
      const size_t solved = algebra_.solved_count();
      resized_.clear();
      for (size_t i = 0; i < shapes.size(); ++i) {
        for (Polynomial& size : shapes[i]) size = algebra_.Solved(size);
        RETURN_IF_ERROR(At(PlaceOf(program_.interface().arguments[i].location),
                           Define(main.arguments[i], shapes[i])));
      }
      RETURN_IF_ERROR(InferRegion(main));
      if (algebra_.solved_count() == solved) break;
    }
    return std::move(sizes_);
  }

 private:
  Polynomials ShapeOf(ValueId value) const { return DimsOf(program_, sizes_, value); }
  const Type& Written(ValueId value) const { return program_.tables()[written_[value]]; }

  // Starts afresh, with the sizes that the value's written type lacks.
  absl::Status Define(ValueId value, Polynomials shape) {
    sizes_[value] = {};
    if (Written(value).IsStatic()) return absl::OkStatus();
    Type type = Written(value);
    for (size_t d = 0; d < shape.size(); ++d) {
      if (type.dims[d] != kDynamic) shape[d] = Polynomial::Constant(type.dims[d]);
      const std::optional<int64_t> size = shape[d].constant();
      if (size.value_or(0) < 0) {
        return InvalidInput("INVALID_SIZE",
                            absl::StrCat("dimension ", d, " of ", FormatType(Written(value)),
                                         " would have size ", size.value_or(0)),
                            "bind sizes that the program allows");
      }
      type.dims[d] = size.value_or(kDynamic);
    }
    RETURN_IF_ERROR(CheckSizes(type));
    program_.value(value).type = program_.tables().Intern(type);
    if (!type.IsStatic()) sizes_[value].dims = std::move(shape);
    return absl::OkStatus();
  }

  void PassElements(ValueId from, ValueId to) {
    if (program_.value(from).type == program_.value(to).type && MayHoldSizes(program_.type(to))) {
      ElementsOf(from);
      sizes_[to] = sizes_[from];
    }
  }

  const Polynomials& ElementsOf(ValueId value) {
    Polynomials& elements = sizes_[value].elements;
    const Type& type = program_.type(value);
    while (MayHoldSizes(type) && std::ssize(elements) < type.ElementCount()) {
      elements.push_back(algebra_.NewUnknown());
    }
    return elements;
  }

  // Recurses as deep as regions nest, which readers bound.
  absl::Status InferRegion(const Region& region) {
    for (const OpId id : region.ops) {
      const OpView op = program_.op(id);
      RETURN_IF_ERROR(context_.Poll(1 + op.operand_count()));
      const absl::Status status = InferOp(op);
      if (!status.ok()) return At(op.place(), status);
    }
    return absl::OkStatus();
  }

  absl::Status InferOp(const OpView& op) {
    for (const ValueId result : op.results()) program_.value(result).type = written_[result];
    if (op.kind() == kWhile) return InferLoop(op);
    if (op.kind() == kManualComputation) return InferManual(op);
    for (const RegionId id : op.regions()) {
      for (const ValueId argument : program_.region(id).arguments) {
        RETURN_IF_ERROR(Define(argument, Unknowns(argument)));
      }
      RETURN_IF_ERROR(InferRegion(program_.region(id)));
    }
    if (op.kind() == kCase) return InferBranches(op);
    if (IsShapeAssertion(op)) return Assert(op);
    const bool is_static =
        absl::c_all_of(op.results(), [&](ValueId value) { return Written(value).IsStatic(); });
    if (const std::optional<SizeOperands> sized = SizeOperandsOf(op);
        sized || op.kind() == kEmpty) {
      for (const ValueId size : op.operands().subspan(sized ? sized->first : 0)) ElementsOf(size);
    }
    std::vector<Polynomials> shapes = is_static ? std::vector<Polynomials>(op.result_count())
                                                : ResultShapes(op, sizes_, algebra_);
    for (int i = 0; i < op.result_count(); ++i) {
      RETURN_IF_ERROR(Define(op.result(i), std::move(shapes[i])));
    }
    // Only ops whose types have not changed are known to be valid.
    const auto unchanged = [&](ValueId value) { return MayHoldSizes(Written(value)); };
    if (op.kind() == kGetDimensionSize) {
      ReadSize(op);
    } else if (op.result_count() == 1 && unchanged(op.result()) &&
               absl::c_all_of(op.operands(), unchanged)) {
      InferElements(op);
    }
    return absl::OkStatus();
  }

  Polynomials Unknowns(ValueId value) {
    Polynomials shape;
    for (int d = 0; d < Written(value).rank(); ++d) shape.push_back(algebra_.NewUnknown());
    return shape;
  }

  void ReadSize(const OpView& op) {
    const Polynomial size = ShapeOf(op.operand(0))[op.attributes().Int(attr::kDimension)];
    const Scalar number = Scalar::Integer(size.constant().value_or(0));
    if (Narrow(number, op.result_type().element) != number) return;
    sizes_[op.result()] = {
        .elements = {size}, .folded = size.constant().has_value(), .from_sizes = true};
  }

  void InferElements(const OpView& op) {
    ValueSizes result{.folded = true};
    for (const ValueId operand : op.operands()) {
      result.folded = result.folded && sizes_[operand].folded;
      result.from_sizes = result.from_sizes || sizes_[operand].from_sizes;
    }
    if (Info(op).eval_element != nullptr) {
      result.elements = Applied(op);
    } else if (CanFold(op) && (result.folded || MovesElements(op))) {
      result.elements = result.folded ? Folded(op) : Moved(op);
    } else if (CopySource(program_, op.result()) != op.result()) {
      result.elements = ElementsOf(op.operand(0));
    }
    if (!result.elements.empty()) sizes_[op.result()] = std::move(result);
  }

  Polynomials Applied(const OpView& op) {
    Polynomials elements;
    for (int64_t i = 0; i < op.result_type().ElementCount(); ++i) {
      Polynomials operands;
      for (const ValueId operand : op.operands()) {
        const Polynomials& all = ElementsOf(operand);
        operands.push_back(all[all.size() == 1 ? 0 : i]);
      }
      elements.push_back(algebra_.Apply(op, operands));
    }
    return elements;
  }

  // Runs the op on what `encode` makes of each element of its operands.
  template <typename Encode>
  std::vector<Scalar> Evaluate(const OpView& op, Encode encode) {
    std::vector<Tensor> operands;
    operands.reserve(op.operand_count());
    std::vector<const Tensor*> pointers;
    for (const ValueId operand : op.operands()) {
      Tensor& tensor = operands.emplace_back(program_.type(operand));
      absl::c_transform(ElementsOf(operand), tensor.elements.begin(), encode);
      pointers.push_back(&tensor);
    }
    std::optional<std::vector<Tensor>> results = Fold(op, pointers);
    return results ? std::move(results->front().elements) : std::vector<Scalar>();
  }

  Polynomials Folded(const OpView& op) {
    const auto number = [](const Polynomial& x) {
      return Scalar::Integer(x.constant().value_or(0));
    };
    Polynomials elements;
    for (const Scalar x : Evaluate(op, number))
      elements.push_back(Polynomial::Constant(x.integer()));
    return elements;
  }

  Polynomials Moved(const OpView& op) {
    Polynomials sources;
    const auto position = [&](const Polynomial& x) {
      sources.push_back(x);
      return Scalar::Integer(std::ssize(sources) - 1);
    };
    Polynomials elements;
    for (const Scalar i : Evaluate(op, position)) elements.push_back(sources[i.integer()]);
    return elements;
  }

  // One inside a branch or a loop may never run.
  absl::Status Assert(const OpView& op) {
    if (op.parent() != program_.interface().main || algebra_.Assume(ElementsOf(op.operand(0))[0])) {
      return absl::OkStatus();
    }
    std::vector<std::pair<std::string, std::string>> fields;
    constexpr int kMostFields = 32;  // As in StableHLO.
    constexpr size_t kLongestMessage = 2048;
    for (int i = 1; i < std::min(op.operand_count(), 1 + kMostFields); ++i) {
      const Polynomials& elements = ElementsOf(op.operand(i));
      const std::optional<int64_t> value =
          elements.empty() ? std::nullopt : algebra_.Solved(elements[0]).constant();
      fields.emplace_back(absl::StrCat("{", i - 1, "}"), value ? absl::StrCat(*value) : "?");
    }
    std::string_view message = op.attributes().Text(TextKey("error_message"));
    absl::ConsumePrefix(&message, "\"");
    absl::ConsumeSuffix(&message, "\"");
    message = message.substr(0, std::min(message.find(" Please see http"), kLongestMessage));
    return InvalidInput("SHAPE_ASSERTION_FAILED",
                        absl::StrCat("the sizes fail a shape assertion of the program: ",
                                     absl::StrReplaceAll(message, fields)),
                        "bind sizes that it allows");
  }

  absl::Status InferBranches(const OpView& op) {
    for (int i = 0; i < op.result_count(); ++i) {
      Polynomials shape = ShapeOf(op.region().results[i]);
      for (const RegionId branch : op.regions()) {
        const Polynomials other = ShapeOf(program_.region(branch).results[i]);
        for (size_t d = 0; d < shape.size(); ++d) {
          if (other[d] != shape[d]) shape[d] = algebra_.NewUnknown();
        }
      }
      RETURN_IF_ERROR(Define(op.result(i), std::move(shape)));
    }
    return absl::OkStatus();
  }

  // A carry's shape as it starts, without the sizes that the body is known to change.
  absl::Status DefineCarry(const OpView& loop, int slot, ValueId value) {
    const Region& body = loop.region(1);
    Polynomials shape = ShapeOf(loop.operand(slot));
    for (int d = 0; d < std::ssize(shape); ++d) {
      if (resized_.contains(std::pair(body.arguments[slot], d))) shape[d] = algebra_.NewUnknown();
    }
    RETURN_IF_ERROR(Define(value, std::move(shape)));
    if (CopySource(program_, body.results[slot]) == body.arguments[slot]) {
      PassElements(loop.operand(slot), value);
    }
    return absl::OkStatus();
  }

  // Guesses that the carries keep their sizes, and starts over without those that the body changes.
  // Terminates: each new start has more sizes in `resized_`.
  absl::Status InferLoop(const OpView& op) {
    const Region& body = op.region(1);
    for (bool changed = true; changed;) {
      for (const RegionId id : op.regions()) {
        for (int i = 0; i < op.operand_count(); ++i) {
          RETURN_IF_ERROR(DefineCarry(op, i, program_.region(id).arguments[i]));
        }
        RETURN_IF_ERROR(InferRegion(program_.region(id)));
      }
      changed = false;
      for (int i = 0; i < op.operand_count(); ++i) {
        if (Written(body.arguments[i]).IsStatic()) continue;
        const Polynomials before = ShapeOf(body.arguments[i]);
        const Polynomials after = ShapeOf(body.results[i]);
        for (int d = 0; d < std::ssize(before); ++d) {
          if (before[d] != after[d]) changed |= resized_.emplace(body.arguments[i], d).second;
        }
      }
    }
    for (int i = 0; i < op.result_count(); ++i) RETURN_IF_ERROR(DefineCarry(op, i, op.result(i)));
    return absl::OkStatus();
  }

  // Gives a value at the border of a manual region the sizes of the other side.
  absl::Status DefineAcross(const OpView& op, ValueId from, ValueId to, bool inward) {
    const Annotation& annotation = program_.tables()[program_.value(to).annotation];
    Polynomials shape = ShapeOf(from);
    for (size_t d = 0; d < std::min(shape.size(), annotation.dims.size()); ++d) {
      const int64_t tiles = GroupSize(Within(annotation.dims[d].axes, ManualAxes(op)));
      shape[d] = inward ? algebra_.Divide(shape[d], tiles)
                        : algebra_.Multiply(shape[d], Polynomial::Constant(tiles));
    }
    RETURN_IF_ERROR(Define(to, std::move(shape)));
    if (inward && annotation.unreduced.empty()) PassElements(from, to);
    return absl::OkStatus();
  }

  absl::Status InferManual(const OpView& op) {
    const Region& body = op.region();
    for (int i = 0; i < op.operand_count(); ++i) {
      RETURN_IF_ERROR(DefineAcross(op, op.operand(i), body.arguments[i], /*inward=*/true));
    }
    RETURN_IF_ERROR(InferRegion(body));
    for (int i = 0; i < op.result_count(); ++i) {
      RETURN_IF_ERROR(DefineAcross(op, body.results[i], op.result(i), /*inward=*/false));
    }
    return absl::OkStatus();
  }

  Program& program_;
  Context& context_;
  Algebra algebra_;
  Sizes sizes_;
  IdVector<ValueId, TypeId> written_;
  absl::flat_hash_set<std::pair<ValueId, int>> resized_;  // Dimensions of loops' carries.
};

}  // namespace

bool IsShapeAssertion(const OpView& op) {
  return op.kind() == kCustomCall &&
         op.attributes().Text(attr::kCallTargetName) == kShapeAssertion && op.result_count() == 0 &&
         op.operand_count() > 0 && op.operand_type(0) == Type{.element = ElementType::kI1};
}

absl::StatusOr<Sizes> InferSizes(Program& program, Context& context) {
  return SizeInference(program, context).Run();
}

Polynomials DimsOf(const Program& program, const Sizes& sizes, ValueId value) {
  if (!program.type(value).IsStatic()) return sizes[value].dims;
  Polynomials shape;
  for (const int64_t size : program.type(value).dims) shape.push_back(Polynomial::Constant(size));
  return shape;
}

std::optional<Dims> Numbers(const Polynomials& sizes) {
  Dims numbers;
  for (const Polynomial& size : sizes) {
    const std::optional<int64_t> number = size.constant();
    if (!number) return std::nullopt;
    numbers.push_back(*number);
  }
  return numbers;
}

}  // namespace shardc::sizes
