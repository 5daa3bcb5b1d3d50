#include "core/formats/export/shard.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "core/base/status_macros.h"
#include "core/formats/export/shard_pointwise.h"
#include "core/formats/export/shard_writer.h"
#include "core/ir/attribute_keys.h"
#include "core/ir/literal.h"
#include "core/ops/table.h"

namespace shardc {
namespace {

using enum OpKind;
using shard::FirstDims;
using shard::Indexed;
using shard::Inexpressible;
using shard::Named;
using shard::NamedList;

std::string List(const std::vector<std::string>& items) {
  return absl::StrCat("[", absl::StrJoin(items, ", "), "]");
}
std::string List(DimSpan items) { return absl::StrCat("[", absl::StrJoin(items, ", "), "]"); }

bool IsExpressible(const Type& type) {
  return !type.IsToken() && type.quantization.empty() &&
         ClassOf(type.element) != ElementClass::kComplex;
}

class Exporter {
 public:
  Exporter(const DeviceProgram& plan, Context& context)
      : plan_(plan),
        program_(plan.program),
        context_(context),
        w_(program_.meshes()),
        names_(program_.value_ids().size()) {}

  absl::StatusOr<std::string> Run() {
    for (const Mesh& mesh : program_.meshes()) {
      if (mesh.axes.empty()) continue;
      if (!mesh.device_ids.empty()) return Inexpressible("a mesh with its own order of devices");
      Dims shape;
      for (const MeshAxis& axis : mesh.axes) shape.push_back(axis.size);
      w_.Grid(mesh, shape);
    }
    for (const ValueId value : program_.value_ids()) {
      if (!IsExpressible(program_.type(value)))
        return Inexpressible(FormatType(program_.type(value)));
    }
    NamedList arguments;
    std::vector<std::string> parameters;
    for (const ValueId argument : program_.main().arguments) {
      const Type& type = program_.type(argument);
      arguments.push_back({absl::StrCat("%arg", arguments.size()), type, IsBare(type)});
      parameters.push_back(absl::StrCat(arguments.back().name, ": ", arguments.back().TypeText()));
    }
    std::vector<std::string> results;
    std::vector<std::string> types;
    for (const Named& result : WriteRegion(program_.main(), arguments)) {
      RETURN_IF_ERROR(error_);
      const Named returned = IsBare(result.type) ? w_.AsScalar(result) : w_.AsTensor(result);
      results.push_back(returned.name);
      types.push_back(returned.TypeText());
    }
    RETURN_IF_ERROR(error_);
    const std::string type_list = absl::StrJoin(types, ", ");
    w_.Line(results.empty()
                ? "return"
                : absl::StrCat("return ", absl::StrJoin(results, ", "), " : ", type_list));
    return absl::StrCat(
        w_.grids(), "\n", Specs("Arguments", plan_.arguments), Specs("Results", plan_.results),
        "func.func ", shard::Symbol(program_.interface().name), "(",
        absl::StrJoin(parameters, ", "), ") -> (", type_list, ") {\n", w_.ops(), "}\n");
  }

 private:
  // At the function's boundary an index is a scalar, and any other value a tensor.
  static bool IsBare(const Type& type) {
    return type.rank() == 0 && type.element == ElementType::kIndex;
  }

  std::string Specs(std::string_view title, const std::vector<TileId>& tiles) const {
    if (tiles.empty()) return "";
    std::string specs = absl::StrJoin(tiles, ", ", [&](std::string* out, TileId tile) {
      out->append(FormatSpec(program_.meshes(), program_.tables()[plan_.tiles[tile].sharding]));
    });
    // Neither a parser nor a terminal must obey the name of an axis.
    specs = absl::StrReplaceAll(absl::CHexEscape(specs), {{"\\'", "'"}});
    return absl::StrCat("// ", title, ": ", specs, "\n");
  }

  // After an error, which is kept in `error_`, the results mean nothing.
  NamedList WriteRegion(const Region& region, const NamedList& arguments) {
    for (size_t i = 0; i < arguments.size(); ++i) names_[region.arguments[i]] = arguments[i];
    for (const OpId id : region.ops) {
      error_.Update(context_.Poll());
      if (!error_.ok()) return {};
      const OpView op = program_.op(id);
      const NamedList results = WriteOp(op, NamesOf(op.operands()));
      if (std::ssize(results) != op.result_count() || op.result_count() == 0) {
        error_.Update(At(op.place(), Inexpressible(absl::StrCat("this `", OpName(op), "`"))));
        return {};
      }
      for (int i = 0; i < op.result_count(); ++i) names_[op.result(i)] = results[i];
    }
    return NamesOf(region.results);
  }

  NamedList NamesOf(ValueSpan values) const {
    NamedList names;
    for (const ValueId value : values) names.push_back(names_[value]);
    return names;
  }

  NamedList One(const OpView& op, absl::StatusOr<Named> result) {
    error_.Update(At(op.place(), result.status()));
    return result.ok() ? NamedList{*std::move(result)} : NamedList();
  }

  // Gives nothing for an op that cannot be written.
  NamedList WriteOp(const OpView& op, const NamedList& x) {
    const Attributes& attributes = op.attributes();
    switch (op.kind()) {
      case kCollective:
        return One(op, WriteCollective(w_, op.collective(), x.empty() ? Named() : x[0]));
      case kConstant:
        return One(op, WriteConstant(attributes.Text(attr::kValue), op.result_type()));
      case kEmpty:
        return {WriteEmpty(op, x)};
      case kGetDimensionSize:
        return {WriteDimensionSize(op, x[0])};
      case kOptimizationBarrier:
        return x;
      case kLinalgGeneric:
        return WriteNest(op, x);
      case kDotGeneral:
        return WriteDot(op, x);
      case kReduce:
        return WriteReduce(op, x);
      case kTranspose:
        return {w_.Transpose(x[0], attributes.Ints(attr::kPermutation))};
      default:
        break;
    }
    if (op.result_count() != 1) return {};
    if (std::optional<Named> result = shard::WritePointwise(w_, op, x)) return {*std::move(result)};
    const bool is_static =
        op.result_type().IsStatic() && std::ranges::all_of(x, &Type::IsStatic, &Named::type);
    return is_static || op.kind() == kConcatenate ? WriteRearrangement(op, x) : NamedList();
  }

  NamedList WriteRearrangement(const OpView& op, const NamedList& x) {
    const Attributes& attributes = op.attributes();
    const Type& result = op.result_type();
    switch (op.kind()) {
      case kBroadcastInDim:
        return {w_.Spread(x[0], attributes.IntsOr(attr::kBroadcastDimensions, 0, 0), result)};
      case kConcatenate:
        return {WriteConcatenate(op, x)};
      case kDynamicSlice:
      case kDynamicUpdateSlice:
        return {WriteDynamicSlice(op, x)};
      case kIota:
        return WriteByPosition(result, [&] {
          return shard::Convert(w_, Position(attributes.Int(attr::kIotaDimension)), result.element);
        });
      case kPad:
        return WritePad(op, x);
      case kReshape:
        return {w_.Reshape(x[0], result.dims)};
      case kReverse:
        return WriteByPosition(
            result, [&] { return ReversedElement(x[0], attributes.Ints(attr::kDimensions)); });
      case kSlice:
        return {Slice(x[0], List(attributes.Ints(attr::kStartIndices)), result.dims,
                      attributes.IntsOr(attr::kStrides, result.rank(), 1))};
      default:
        return {};
    }
  }

  absl::StatusOr<Named> WriteConstant(std::string_view literal, const Type& type) {
    if (type.rank() > 0) return w_.Add(absl::StrCat("arith.constant dense<", literal, "> :"), type);
    ASSIGN_OR_RETURN(const std::vector<Scalar> elements, DecodeLiteral(literal, type));
    return w_.Constant(type.element, ScalarLiteral(elements[0], type.element));
  }

  Named AsIndex(const Named& x) { return shard::Convert(w_, w_.AsScalar(x), ElementType::kIndex); }

  Named WriteEmpty(const OpView& op, const NamedList& sizes) {
    std::vector<std::string> names;
    for (const Named& size : sizes) names.push_back(AsIndex(size).name);
    return w_.Add(absl::StrCat("tensor.empty(", absl::StrJoin(names, ", "), ") :"),
                  op.result_type());
  }

  Named WriteDimensionSize(const OpView& op, const Named& x) {
    const int64_t dim = op.attributes().Int(attr::kDimension);
    const Named size = x.type.dims[dim] == kDynamic
                           ? Named{w_.Size(x, dim), {.element = ElementType::kIndex}, true}
                           : w_.Index(x.type.dims[dim]);
    return shard::Convert(w_, size, op.result_type().element);
  }

  NamedList WriteNest(const OpView& op, const NamedList& x) {
    std::vector<Indexed> operands;
    const int64_t* loops = op.attributes().Ints(attr::kIndexing).data();
    for (const Named& operand : x) {
      operands.push_back({operand, {loops, loops + operand.type.rank()}});
      loops += operand.type.rank();
    }
    return w_.Nest(std::move(operands), op.result_count(),
                   op.attributes().Ints(attr::kReductionLoops),
                   [&](const NamedList& elements) { return WriteRegion(op.region(), elements); });
  }

  // The loops are the result's dimensions, and then the contracted ones.
  NamedList WriteDot(const OpView& op, const NamedList& x) {
    const Type& result = op.result_type();
    std::vector<Indexed> operands;
    Dims summed;
    int64_t next_free = std::ssize(op.attributes().Ints(attr::kLhsBatchingDimensions));
    for (const auto& [batch_key, contracted_key] :
         {std::pair(attr::kLhsBatchingDimensions, attr::kLhsContractingDimensions),
          std::pair(attr::kRhsBatchingDimensions, attr::kRhsContractingDimensions)}) {
      const Named& operand = x[operands.size()];
      const DimSpan batch = op.attributes().Ints(batch_key);
      const DimSpan contracted = op.attributes().Ints(contracted_key);
      Dims loops(operand.type.rank(), -1);
      summed.clear();
      for (int64_t i = 0; i < std::ssize(batch); ++i) loops[batch[i]] = i;
      for (const int64_t d : contracted)
        loops[d] = summed.emplace_back(result.rank() + std::ssize(summed));
      for (int64_t& loop : loops) loop = loop < 0 ? next_free++ : loop;
      operands.push_back({operand, std::move(loops)});
    }
    Indexed sums = w_.EmptyResult(result, FirstDims(result.rank()), operands);
    sums.value = w_.Fill(w_.Constant(result.element, ZeroLiteral(result.element)), sums.value);
    operands.push_back(std::move(sums));
    return w_.Nest(std::move(operands), 1, summed, [&](const NamedList& e) {
      const Named product = shard::Arithmetic(
          w_, kMultiply,
          {shard::Convert(w_, e[0], result.element), shard::Convert(w_, e[1], result.element)});
      return NamedList{shard::Arithmetic(w_, kAdd, {e[2], product})};
    });
  }

  NamedList WriteReduce(const OpView& op, const NamedList& x) {
    const int count = op.result_count();
    const DimSpan reduced = op.attributes().Ints(attr::kDimensions);
    Dims kept = FirstDims(x[0].type.rank());
    kept.erase(
        std::ranges::remove_if(kept, [&](int64_t d) { return std::ranges::count(reduced, d) > 0; })
            .begin(),
        kept.end());
    std::vector<Indexed> operands;
    for (int i = 0; i < count; ++i) operands.push_back({x[i], FirstDims(x[i].type.rank())});
    for (int i = 0; i < count; ++i) {
      Indexed initial = w_.EmptyResult(op.result_type(i), kept, operands);
      initial.value =
          w_.Fill(shard::Convert(w_, x[count + i], op.result_type(i).element), initial.value);
      operands.push_back(std::move(initial));
    }
    return w_.Nest(std::move(operands), count, reduced, [&](const NamedList& elements) {
      NamedList arguments(elements.begin() + count, elements.end());
      for (int i = 0; i < count; ++i)
        arguments.push_back(shard::Convert(w_, elements[i], op.result_type(i).element));
      return WriteRegion(op.region(), arguments);
    });
  }

  Named Position(int64_t dim) {
    return w_.Add(absl::StrCat("linalg.index ", dim, " :"), {.element = ElementType::kIndex}, true);
  }

  NamedList WriteByPosition(const Type& result, absl::FunctionRef<Named()> element) {
    return w_.Nest({w_.EmptyResult(result, FirstDims(result.rank()), {})}, 1, {},
                   [&](const NamedList&) { return NamedList{element()}; });
  }

  Named ReversedElement(const Named& x, DimSpan reversed) {
    std::vector<std::string> indices;
    for (int d = 0; d < x.type.rank(); ++d) {
      const Named position = Position(d);
      const bool flips = std::ranges::count(reversed, d) > 0;
      indices.push_back(flips
                            ? w_.Apply("arith.subi", {w_.Index(x.type.dims[d] - 1), position}).name
                            : position.name);
    }
    const Named tensor = w_.AsTensor(x);
    Named element = w_.NewName(x.type.WithDims({}), true);
    w_.Line(absl::StrCat(element.name, " = tensor.extract ", tensor.name, List(indices), " : ",
                         tensor.TypeText()));
    return element;
  }

  Named WriteConcatenate(const OpView& op, const NamedList& x) {
    std::vector<std::string> names;
    std::vector<std::string> types;
    for (const Named& part : x) {
      names.push_back(part.name);
      types.push_back(part.TypeText());
    }
    return w_.Add(
        absl::StrCat("tensor.concat dim(", op.attributes().Int(attr::kDimension), ") ",
                     absl::StrJoin(names, ", "), " : (", absl::StrJoin(types, ", "), ") ->"),
        op.result_type());
  }

  Named Slice(const Named& x, std::string_view starts, DimSpan sizes, DimSpan strides) {
    if (DimSpan(x.type.dims) == sizes) return x;
    return w_.Add(absl::StrCat("tensor.extract_slice ", x.name, starts, " ", List(sizes), " ",
                               List(strides), " : ", x.TypeText(), " to"),
                  x.type.WithDims(sizes));
  }

  // Our ops clamp their start indices, and the tensor dialect's do not.
  Named WriteDynamicSlice(const OpView& op, const NamedList& x) {
    const bool updates = op.kind() == kDynamicUpdateSlice;
    const Dims& sizes = updates ? x[1].type.dims : op.result_type().dims;
    if (sizes == x[0].type.dims) return x[updates ? 1 : 0];
    std::vector<std::string> starts;
    for (size_t d = 0; d < sizes.size(); ++d) {
      const Named start = w_.Apply("arith.maxsi", {AsIndex(x[d + (updates ? 2 : 1)]), w_.Index(0)});
      starts.push_back(
          w_.Apply("arith.minsi", {start, w_.Index(x[0].type.dims[d] - sizes[d])}).name);
    }
    const Dims ones(sizes.size(), 1);
    if (!updates) return Slice(x[0], List(starts), sizes, ones);
    return Insert(x[1], x[0], List(starts), ones);
  }

  Named Insert(const Named& part, const Named& whole, std::string_view starts, DimSpan strides) {
    return w_.Add(
        absl::StrCat("tensor.insert_slice ", part.name, " into ", whole.name, starts, " ",
                     List(part.type.dims), " ", List(strides), " : ", part.TypeText(), " into"),
        whole.type);
  }

  // Writes the operand into a filled tensor, and cuts off what negative padding removes.
  NamedList WritePad(const OpView& op, const NamedList& x) {
    const int rank = x[0].type.rank();
    if (rank == 0) return {x[0]};
    const Dims low = op.attributes().IntsOr(attr::kEdgePaddingLow, rank, 0);
    const Dims high = op.attributes().IntsOr(attr::kEdgePaddingHigh, rank, 0);
    Dims strides = op.attributes().IntsOr(attr::kInteriorPadding, rank, 0);
    Type padded = op.result_type();
    Dims starts;
    Dims cropped;
    for (int d = 0; d < rank; ++d) {
      ++strides[d];
      starts.push_back(std::max<int64_t>(low[d], 0));
      cropped.push_back(starts[d] - low[d]);
      padded.dims[d] += cropped[d] - std::min<int64_t>(high[d], 0);
    }
    const Named filled = w_.Fill(x[1], w_.EmptyResult(padded, FirstDims(rank), {}).value);
    return {Slice(Insert(x[0], filled, List(starts), strides), List(cropped), op.result_type().dims,
                  Dims(rank, 1))};
  }

  const DeviceProgram& plan_;
  const Program& program_;
  Context& context_;
  shard::Writer w_;
  IdVector<ValueId, Named> names_;
  absl::Status error_;
};

}  // namespace

absl::StatusOr<std::string> ExportShard(const DeviceProgram& plan, Context& context) {
  return Exporter(plan, context).Run();
}

}  // namespace shardc
