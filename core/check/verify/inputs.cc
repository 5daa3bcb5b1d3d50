#include "core/check/verify/inputs.h"

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/strings/str_cat.h"
#include "core/base/diagnostic.h"
#include "core/base/status_macros.h"
#include "core/check/verify/local_op.h"
#include "core/check/verify/network.h"
#include "core/ir/exact_identity.h"
#include "core/ops/eval/element.h"
#include "core/ops/types/shape_check.h"

namespace shardc {
namespace {

constexpr ValueRange kFloatRange = {-1, 1};
constexpr ValueRange kIntegerRange = {0, 7};

absl::Status BadOption(size_t argument, std::string_view cause, std::string_view fix) {
  return InvalidInput("INVALID_VERIFY_OPTION", absl::StrCat("argument ", argument, " ", cause),
                      fix);
}

double AsDouble(Scalar value, ElementType element) {
  return Convert(value, element, ElementType::kF64).real();
}

absl::Status CheckRange(size_t argument, const ValueRange& range, ElementType element) {
  if (!std::isfinite(range.max - range.min) || range.min > range.max) {
    return BadOption(argument, absl::StrCat("has the range ", range.min, " to ", range.max),
                     "give finite ends, the lower one first");
  }
  if (IsInexact(element) || element == ElementType::kToken ||
      std::max(std::ceil(range.min), AsDouble(Lowest(element), element)) <=
          std::min(std::floor(range.max), AsDouble(Highest(element), element))) {
    return absl::OkStatus();
  }
  return BadOption(argument,
                   absl::StrCat("has no value of ", ElementName(element), " from ", range.min,
                                " to ", range.max),
                   "widen the range");
}

Scalar RandomElement(ElementType element, const ValueRange& range, Random& random) {
  const auto real = [&] { return range.min + (range.max - range.min) * random.Fraction(); };
  if (ClassOf(element) == ElementClass::kComplex) {
    return Narrow(Scalar::Complex({real(), real()}), element);
  }
  if (IsInexact(element)) return Narrow(Scalar::Real(real()), element);
  // Conversion saturates, which keeps both ends within the type.
  const ElementType wide = element == ElementType::kI1 ? ElementType::kU8 : element;
  const auto end = [&](double value) {
    return Convert(Scalar::Real(std::min(value, AsDouble(Highest(element), element))),
                   ElementType::kF64, wide)
        .natural();
  };
  const uint64_t low = end(std::ceil(range.min));
  const uint64_t count = end(std::floor(range.max)) - low + 1;
  return FromBits(low + (count == 0 ? random.Next() : random.Next() % count), element);
}

absl::StatusOr<Type> BoundType(Type type, size_t argument, const VerifyOptions& options) {
  if (argument < options.arguments.size() && options.arguments[argument].shape.has_value()) {
    return type.WithDims(*options.arguments[argument].shape);
  }
  if (type.IsStatic()) return type;
  if (!options.dynamic_size.has_value()) {
    return Inconclusive(
        "UNBOUND_DYNAMIC_SIZE",
        absl::StrCat("argument ", argument, " has the dynamic type ", FormatType(type)),
        "bind its sizes");
  }
  absl::c_replace(type.dims, kDynamic, *options.dynamic_size);
  RETURN_IF_ERROR(CheckSizes(type));
  return type;
}

// Tensors that `combiner` takes to `value`. Sums have a part on every device, so that an op that
// is not linear shows. For the others, one device at random has each element.
absl::StatusOr<std::vector<Tensor>> RandomParts(const Tensor& value, int64_t count,
                                                Combiner combiner, Random& random, Pace& pace) {
  const ElementType element = value.type.element;
  std::vector<Tensor> parts(count);
  for (Tensor& part : parts) {
    ASSIGN_OR_RETURN(part, Filled(value.type, ExactIdentity(combiner, element), pace));
  }
  const bool adds = combiner == Combiner::kSum && element != ElementType::kI1;
  for (const int64_t i : pace.Upto(value.size(), count)) {
    Scalar rest = value[i];
    const int64_t owner = random.Below(count);
    for (int64_t k = 0; adds && k < count; ++k) {
      if (k == owner) continue;
      const Scalar part =
          RandomElement(element, IsInexact(element) ? kFloatRange : kIntegerRange, random);
      parts[k][i] = part;
      rest = IsInexact(element) ? Scalar::Complex(rest.complex() - part.complex())
                                : FromBits(rest.natural() - part.natural(), element);
    }
    parts[owner][i] = rest;
  }
  return parts;
}

}  // namespace

absl::Status CheckOptions(const Program& program, const VerifyOptions& options) {
  const std::vector<ValueId>& arguments = program.main().arguments;
  if (options.arguments.size() > arguments.size()) {
    return BadOption(options.arguments.size() - 1, "does not exist",
                     absl::StrCat("the program has ", arguments.size(), ", counted from 0"));
  }
  if (options.dynamic_size.value_or(0) < 0) {
    return InvalidInput("INVALID_VERIFY_OPTION", "the dynamic size is negative", "give 0 or more");
  }
  for (size_t i = 0; i < options.arguments.size(); ++i) {
    const Type type = HeldType(program.type(arguments[i]));
    const auto& [range, shape] = options.arguments[i];
    if (range.has_value()) RETURN_IF_ERROR(CheckRange(i, *range, type.element));
    if (!shape.has_value()) continue;
    const Type bound = type.WithDims(*shape);
    if (!bound.IsStatic() || !absl::c_equal(type.dims, *shape, Agree)) {
      return BadOption(i, absl::StrCat("of ", FormatType(type), " is bound to ", FormatType(bound)),
                       "give a size for each dimension, and keep the static ones");
    }
    RETURN_IF_ERROR(CheckSizes(bound));
  }
  return absl::OkStatus();
}

absl::StatusOr<std::vector<Lanes>> RandomArguments(const Program& program, const Devices& devices,
                                                   const VerifyOptions& options, Budget& budget) {
  Random seeds(options.seed);
  std::vector<Lanes> arguments;
  for (const ValueId value : program.main().arguments) {
    const size_t i = arguments.size();
    ASSIGN_OR_RETURN(const Type type, BoundType(HeldType(program.type(value)), i, options));
    ValueRange range = IsInexact(type.element) ? kFloatRange : kIntegerRange;
    if (type.element == ElementType::kIndex) {
      range.min = range.max = static_cast<double>(options.dynamic_size.value_or(devices.count()));
    }
    if (i < options.arguments.size()) range = options.arguments[i].range.value_or(range);
    Random random(seeds.Next());
    // Each replica has arguments of its own.
    for (Lanes& lanes = arguments.emplace_back(); std::ssize(lanes) < devices.count();) {
      RETURN_IF_ERROR(budget.Spend(type.ElementCount()));
      ASSIGN_OR_RETURN(Tensor tensor, budget.Make(type));
      for (const int64_t k : budget.pace().Upto(type.IsToken() ? 0 : tensor.size())) {
        tensor[k] = RandomElement(type.element, range, random);
      }
      RETURN_IF_ERROR(Quantize(program.type(value), tensor, budget.pace()));
      RETURN_IF_ERROR(budget.Turn(devices.copy_size()));
      lanes.insert(lanes.end(), devices.copy_size(), budget.Keep(std::move(tensor)));
    }
  }
  return arguments;
}

absl::StatusOr<Lanes> Distribute(const Lanes& wholes, const Sharding& sharding,
                                 const Devices& devices, Random& random, Budget& budget) {
  Lanes parts = wholes;
  const int64_t count = CountAlong(sharding.unreduced());
  for (int first = 0; count > 1 && first < devices.count(); first += devices.copy_size()) {
    RETURN_IF_ERROR(budget.CanHold(Type().WithDims({count, wholes[first]->size()})));
    Lanes by_index;
    ASSIGN_OR_RETURN(
        std::vector<Tensor> dealt,
        RandomParts(*wholes[first], count, sharding.combiner(), random, budget.pace()));
    for (Tensor& part : dealt) {
      RETURN_IF_ERROR(budget.Turn());
      by_index.push_back(budget.Keep(std::move(part)));
    }
    for (int device = first; device < first + devices.copy_size(); ++device) {
      parts[device] = by_index[devices.Index(device, sharding.unreduced())];
    }
  }
  const DeviceSet all = devices.All();
  return Network(devices, all, budget).Slice(parts, sharding.dims());
}

Scalar Poison(ElementType element, Random& random) {
  constexpr double kHuge = 1e30;
  if (!IsInexact(element)) return FromBits(random.Next(), element);
  // A comparison would pass over a NaN, and a maximum over a huge number of the wrong sign.
  const int64_t choice = random.Below(4);
  return Scalar::Real(choice == 0 ? kHuge : (choice == 1 ? -kHuge : NAN));
}

absl::Status PoisonPadding(DimSpan shape, Splits splits, const Devices& devices,
                           const DeviceSet& active, Random& random, Budget& budget, Lanes& tiles) {
  for (const int device : active) {
    RETURN_IF_ERROR(budget.Turn());
    const Placement placement = devices.Place(device, shape, splits);
    const Tensor& tile = *tiles[device];
    if (placement.data == placement.tile || placement.tile != tile.dims()) continue;
    ASSIGN_OR_RETURN(Tensor poisoned, budget.Make(tile.type));
    for (const int64_t i : budget.pace().Upto(poisoned.size())) {
      poisoned[i] = Poison(tile.type.element, random);
    }
    const View view = View::Of(placement.tile);
    CopyBlock(placement.data, tile, view, poisoned, view, budget.pace());
    tiles[device] = budget.Keep(std::move(poisoned));
  }
  return budget.pace().status();
}

}  // namespace shardc
