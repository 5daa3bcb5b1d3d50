#include "core/formats/export/outside.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/functional/function_ref.h"
#include "absl/strings/str_cat.h"
#include "core/base/arithmetic.h"
#include "core/base/diagnostic.h"
#include "core/base/status_macros.h"
#include "core/formats/export/spelling.h"
#include "core/formats/text/call_marks.h"
#include "core/formats/uses.h"
#include "core/ir/attribute_keys.h"
#include "core/ops/builder.h"
#include "core/ops/table.h"

namespace shardc {
namespace {

// The ids of the shardings of an op's operands and results. One more, of a vector, has the axes of
// the user's manual regions around the op.
constexpr IntsKey kLayouts("shardc.layouts");

AxisList ManualAxesAround(const OpView& op) {
  const Program& program = op.program();
  AxisList axes;
  for (OpId id = program.region(op.parent()).parent; id.valid();
       id = program.region(program.op(id).parent()).parent) {
    if (program.op(id).kind() == OpKind::kManualComputation)
      axes = AsSet(Joined(axes, ManualAxes(program.op(id))));
  }
  return axes;
}

absl::StatusOr<Dims> LayoutsOf(const DeviceProgram& plan, const Step& step, const AxisList& manual,
                               const ExportedMeshes& meshes) {
  const OpView op = plan.source->op(step.source);
  const auto refuse = [&](std::string_view why, std::string_view fix) {
    return At(op.place(), Unsupported("NOT_EXPORTABLE",
                                      absl::StrCat("only XLA can partition ", OpTitle(op), why),
                                      absl::StrCat(fix, ", or ask for another format")));
  };
  Tables& tables = plan.program.tables();
  Dims ids;
  for (const TileList* side : {&step.operands, &step.results}) {
    for (const TileId id : *side) {
      const Tile& tile = plan.tiles[id];
      const std::optional<Sharding> layout = meshes.OnManualMesh(tables[tile.sharding]);
      if (!layout.has_value() || (!manual.empty() && manual[0].mesh != meshes.manual_mesh())) {
        return refuse(", and the mesh of the arguments cannot name its shardings", "use one mesh");
      }
      if (!layout->Divides(plan.source->type(tile.global).dims)) {
        return refuse(", and its tiles have padding", "split it by axes that divide it");
      }
      ids.push_back(tables.Intern(*layout).index());
    }
  }
  ids.push_back(tables.Intern(Sharding({manual})).index());
  return ids;
}

// The same, with `axes` before those of its first dimension. A scalar stays as it is.
Sharding Stacked(AxisSpan axes, const Sharding& sharding) {
  return sharding.rank() == 0 ? sharding : sharding.WithDim(0, Joined(axes, sharding.dim(0)));
}

// A local value, and how it is to lie outside.
struct Crossing {
  ValueId local;
  Sharding sharding;
};

// What stands for a local value outside.
struct Whole {
  ValueId value;
  Sharding sharding;
  // Shardy loses the shardings of an op's several results, and finds them again only from a manual
  // computation that takes them. So the result of a marked op goes nowhere else.
  bool of_marked_op = false;
  // XLA gives the finished result of an op, where the plan expects parts. This makes them again.
  std::optional<Collective> unreduce = std::nullopt;
};

// Makes one manual computation.
class ManualComputation {
 public:
  ManualComputation(Builder& b, const ExportedMeshes& meshes)
      : b_(b), meshes_(meshes), outer_(b.region()), body_(b.program().AddRegion()) {
    b.set_region(body_);
  }

  bool empty() const { return b_.program().region(body_).ops.empty() && out_.empty(); }

  ValueId Take(ValueId whole, const Sharding& sharding, const Type& inner) {
    operands_.push_back(whole);
    in_.push_back(sharding);
    return b_.program().AddArgument(body_, b_.tables().Intern(inner));
  }

  // Returns the number of the result.
  int Give(ValueId inner, const Sharding& sharding, const Type& whole) {
    b_.program().region(body_).results.push_back(inner);
    out_.push_back(sharding);
    types_.push_back(b_.tables().Intern(whole));
    return static_cast<int>(out_.size()) - 1;
  }

  IdRange<ValueId> Close(std::string_view manual_axes) {
    b_.set_location({});
    if (out_.empty() && !empty()) {
      // Shardy inlines one that has no results and uses no operand, and XLA then fails on its
      // effects.
      const ValueId unused = b_.Zero(ElementType::kI32);
      Give(unused, Sharding(), b_.type(unused));
    }
    b_.set_region(outer_);
    if (empty()) return {};
    const std::string axes = absl::StrCat("#sdy<manual_axes", manual_axes, ">");
    const std::string in = PerValue(meshes_, in_);
    const std::string out = PerValue(meshes_, out_);
    const AttributesId attributes = b_.tables().Intern(
        Attributes()
            .SetText(attr::kOpName, AttributeKind::kString, Info(OpKind::kManualComputation).name)
            .SetText(TextKey("manual_axes"), AttributeKind::kRaw, axes)
            .SetText(TextKey("in_shardings"), AttributeKind::kRaw, in)
            .SetText(TextKey("out_shardings"), AttributeKind::kRaw, out));
    return b_.AddOp({OpKind::kUnknown, operands_, types_, attributes, {body_}, {}});
  }

  static std::string PerValue(const ExportedMeshes& meshes, absl::Span<const Sharding> shardings) {
    return absl::StrCat("#sdy.sharding_per_value<", meshes.SpellList(shardings), ">");
  }

 private:
  Builder& b_;
  const ExportedMeshes& meshes_;
  const RegionId outer_;
  const RegionId body_;
  Values operands_;
  std::vector<Sharding> in_;
  std::vector<Sharding> out_;
  std::vector<TypeId> types_;
};

class Splitter {
 public:
  Splitter(const Program& from, const ExportedMeshes& meshes, Context& context)
      : from_(from),
        tables_(from.tables()),
        meshes_(meshes),
        context_(context),
        to_(from.shared_tables()),
        b_(to_, ElementType::kI32),
        all_axes_(AllAxes(from.meshes(), meshes.manual_mesh())),
        outside_(from.op_ids().size()) {
    // The ops of a region come before the op that holds it.
    for (const OpId id : from.op_ids()) {
      const OpView op = from.op(id);
      if (op.attributes().Has(kLayouts)) outside_[id] = 1;
      const OpId parent = from.region(op.parent()).parent;
      if (outside_[id] != 0 && parent.valid()) outside_[parent] = 1;
    }
  }

  absl::StatusOr<Program> Run(absl::Span<const Sharding> arguments,
                              absl::Span<const Sharding> results) && {
    to_.interface() = from_.interface();
    ASSIGN_OR_RETURN(to_.interface().main, SplitRegion(from_.main(), arguments, results));
    return std::move(to_);
  }

 private:
  // The ops between two that stand outside, while they are copied.
  struct Piece {
    Piece(Builder& b, const ExportedMeshes& meshes) : manual(b, meshes) {}

    ManualComputation manual;
    absl::flat_hash_map<ValueId, ValueId> copies;
    absl::flat_hash_map<ValueId, ValueId> finished;  // For those with Whole::unreduce.
  };

  Sharding EndToEnd(ValueId local) const {
    const Type& type = from_.type(local);
    const Sharding replicated = Sharding::Replicated(type.rank());
    return type.ElementCount() == 0 ? replicated : Stacked(all_axes_, replicated);
  }
  template <typename Locals>
  std::vector<Sharding> AllEndToEnd(const Locals& locals) const {
    std::vector<Sharding> shardings;
    for (const ValueId local : locals) shardings.push_back(EndToEnd(local));
    return shardings;
  }
  TypeId WholeType(ValueId local, const Sharding& sharding) const {
    return tables_.Intern(Untiled(from_.type(local), sharding));
  }
  static std::vector<Crossing> Zip(ValueSpan locals, absl::Span<const Sharding> shardings) {
    std::vector<Crossing> crossings;
    for (size_t i = 0; i < locals.size(); ++i) crossings.push_back({locals[i], shardings[i]});
    return crossings;
  }

  // By value, the position of the last op before which it must exist outside.
  absl::flat_hash_map<ValueId, size_t> LastUses(const Region& region) const {
    absl::flat_hash_map<ValueId, size_t> last_uses;
    for (size_t i = 0; i < region.ops.size(); ++i) {
      const OpView op = from_.op(region.ops[i]);
      // The piece before a marked op takes its operands, and gives them as that op needs them.
      const size_t position = op.attributes().Has(kLayouts) ? std::max<size_t>(i, 1) - 1 : i;
      ForEachOuterUse(op, [&](ValueId used) { last_uses[used] = position; });
    }
    for (const ValueId result : region.results) last_uses[result] = region.ops.size();
    return last_uses;
  }

  absl::StatusOr<RegionId> SplitRegion(const Region& region, absl::Span<const Sharding> arguments,
                                       absl::Span<const Sharding> results) {
    const RegionId outer = b_.region();
    const RegionId copy = to_.AddRegion();
    b_.set_region(copy);
    for (const auto& [local, sharding] : Zip(region.arguments, arguments)) {
      wholes_[local] = {to_.AddArgument(copy, WholeType(local, sharding)), sharding};
    }
    absl::flat_hash_map<ValueId, size_t> last_uses = LastUses(region);
    const absl::Span<const OpId> ops = region.ops;
    size_t first = 0;
    for (size_t i = 0; i < ops.size(); ++i) {
      if (outside_[ops[i]] == 0) continue;
      const OpView op = from_.op(ops[i]);
      const bool marked = op.attributes().Has(kLayouts);
      ASSIGN_OR_RETURN(
          const Values operands,
          Enclose(ops.subspan(first, i - first),
                  Zip(op.operands(), marked ? OperandShardings(op) : AllEndToEnd(op.operands())),
                  [&](ValueId value) { return last_uses[value] >= i; }));
      if (marked) {
        AddMarked(op, operands);
      } else {
        RETURN_IF_ERROR(AddControlFlow(op, operands));
      }
      first = i + 1;
    }
    ASSIGN_OR_RETURN(const Values given, Enclose(ops.subspan(first), Zip(region.results, results),
                                                 [](ValueId) { return false; }));
    to_.region(copy).results.assign(given.begin(), given.end());
    b_.set_region(outer);
    return copy;
  }

  // Inside.

  // Makes a manual computation of `ops`, and gives what is `wanted`. Their results that are
  // `used_later` come out too.
  absl::StatusOr<Values> Enclose(absl::Span<const OpId> ops, std::vector<Crossing> wanted,
                                 absl::FunctionRef<bool(ValueId)> used_later) {
    const size_t wanted_count = wanted.size();
    Piece piece(b_, meshes_);
    for (const OpId id : ops) {
      RETURN_IF_ERROR(context_.Poll());
      CopyOp(from_.op(id), piece);
      for (const ValueId result : from_.op(id).results()) {
        if (used_later(result)) wanted.push_back({result, EndToEnd(result)});
      }
    }
    absl::flat_hash_map<std::pair<ValueId, Sharding>, int> numbers;
    for (const auto& [local, sharding] : wanted) {
      if (IsEmptyConstant(from_.type(local)) || LiesSo(local, sharding)) continue;
      const auto [entry, is_new] = numbers.try_emplace(std::pair(local, sharding));
      if (is_new) {
        entry->second =
            piece.manual.Give(Inside(local, piece), sharding, Untiled(from_.type(local), sharding));
      }
    }
    const IdRange<ValueId> results = piece.manual.Close(meshes_.SpellManualAxes());

    Values given;
    for (size_t i = 0; i < wanted.size(); ++i) {
      const auto& [local, sharding] = wanted[i];
      const auto found = numbers.find(std::pair(local, sharding));
      if (i >= wanted_count) {
        if (found != numbers.end()) wholes_[local] = {results[found->second], sharding};
      } else if (found != numbers.end()) {
        given.push_back(results[found->second]);
      } else {
        given.push_back(IsEmptyConstant(from_.type(local)) ? Empty(WholeType(local, sharding))
                                                           : wholes_[local].value);
      }
    }
    return given;
  }

  bool LiesSo(ValueId local, const Sharding& sharding) const {
    const auto found = wholes_.find(local);
    return found != wholes_.end() && found->second.sharding == sharding &&
           !found->second.of_marked_op;
  }

  ValueId Empty(TypeId type) { return b_.Add(OpKind::kEmpty, {}, type, Tables::kNoAttributes); }

  ValueId Inside(ValueId local, Piece& piece) {
    if (const auto found = piece.copies.find(local); found != piece.copies.end())
      return found->second;
    if (IsEmptyConstant(from_.type(local))) return Empty(from_.value(local).type);
    const Whole& whole = wholes_[local];
    ValueId copy = piece.manual.Take(whole.value, whole.sharding, from_.type(local));
    if (whole.unreduce.has_value()) {
      piece.finished[local] = copy;
      copy = b_.Run(*whole.unreduce, copy);
    }
    return piece.copies[local] = copy;
  }

  void CopyOp(const OpView& op, Piece& piece) {
    b_.set_location(op.location());
    Values operands;
    for (const ValueId operand : op.operands()) operands.push_back(Inside(operand, piece));
    if (const std::optional<ValueId> finished = AlreadyReduced(op, piece)) {
      piece.copies[op.result()] = *finished;
      return;
    }
    std::vector<RegionId> regions;
    for (const RegionId region : op.regions()) {
      regions.push_back(
          b_.CopyRegion(from_, region, [&](ValueId used) { return Inside(used, piece); }));
    }
    std::vector<TypeId> types;
    for (const ValueId result : op.results()) types.push_back(from_.value(result).type);
    const IdRange<ValueId> results =
        b_.AddOp({op.kind(), operands, types, op.attributes_id(), regions, {}});
    for (int i = 0; i < op.result_count(); ++i) piece.copies[op.result(i)] = results[i];
  }

  // The result of a collective that would do again what XLA has done for an op outside.
  std::optional<ValueId> AlreadyReduced(const OpView& op, Piece& piece) {
    if (op.kind() != OpKind::kCollective || op.operand_count() != 1) return std::nullopt;
    const auto found = piece.finished.find(op.operand(0));
    if (found == piece.finished.end()) return std::nullopt;
    Collective step = op.collective();
    if (AsSet(step.axes) != wholes_[op.operand(0)].unreduce->axes) return std::nullopt;
    if (step.kind == CollectiveKind::kAllReduce) return found->second;
    if (step.kind != CollectiveKind::kReduceScatter) return std::nullopt;
    step.kind = CollectiveKind::kSlice;
    return b_.Run(step, found->second);
  }

  // Outside.

  absl::Status AddControlFlow(const OpView& op, ValueSpan operands) {
    if (op.kind() != OpKind::kCall && !Has(op, Trait::kPartitionedRegions)) {
      return At(op.place(), Unsupported("NOT_EXPORTABLE",
                                        absl::StrCat("the function of ", OpTitle(op),
                                                     " holds an op that only XLA can partition"),
                                        "move that op out of it, or ask for another format"));
    }
    std::vector<RegionId> regions;
    for (const RegionId id : op.regions()) {
      const Region& region = from_.region(id);
      ASSIGN_OR_RETURN(regions.emplace_back(), SplitRegion(region, AllEndToEnd(region.arguments),
                                                           AllEndToEnd(region.results)));
    }
    std::vector<TypeId> types;
    for (const ValueId result : op.results()) types.push_back(WholeType(result, EndToEnd(result)));
    // A kernel that replaced a composite would not know what to make of tiles laid end to end.
    const AttributesId attributes =
        op.attributes().Has(kCompositeName) ? Tables::kNoAttributes : op.attributes_id();
    b_.set_location(op.location());
    const IdRange<ValueId> results =
        b_.AddOp({op.kind(), operands, types, attributes, regions, {}});
    for (int i = 0; i < op.result_count(); ++i)
      wholes_[op.result(i)] = {results[i], EndToEnd(op.result(i))};
    return absl::OkStatus();
  }

  const Sharding& Layout(const OpView& op, int tensor) const {
    return tables_[ShardingId(static_cast<int32_t>(op.attributes().Ints(kLayouts)[tensor]))];
  }
  const AxisList& UsersAxes(const OpView& op) const {
    return Layout(op, op.operand_count() + op.result_count()).dim(0);
  }
  // In a manual region of the user's, the tensors of its groups of devices lie end to end.
  Sharding OuterSharding(const OpView& op, int tensor, const Type& tile) const {
    if (tile.ElementCount() == 0) return Layout(op, tensor).Reduced();
    return Stacked(UsersAxes(op), Layout(op, tensor).Reduced());
  }
  std::vector<Sharding> OperandShardings(const OpView& op) const {
    std::vector<Sharding> shardings;
    for (int i = 0; i < op.operand_count(); ++i)
      shardings.push_back(OuterSharding(op, i, op.operand_type(i)));
    return shardings;
  }

  void AddMarked(const OpView& op, Values operands) {
    std::optional<ManualComputation> users;
    if (!UsersAxes(op).empty()) users.emplace(b_, meshes_);
    for (int i = 0; users.has_value() && i < op.operand_count(); ++i) {
      const Type& tile = op.operand_type(i);
      const Type type = Untiled(tile, Layout(op, i));
      operands[i] = IsEmptyConstant(tile)
                        ? Empty(tables_.Intern(type))
                        : users->Take(operands[i], OuterSharding(op, i, tile), type);
    }
    IdRange<ValueId> results = AddOnWholeTensors(op, operands);
    std::vector<Sharding> shardings;
    for (int i = 0; i < op.result_count(); ++i) {
      const Type& tile = op.result_type(i);
      shardings.push_back(OuterSharding(op, op.operand_count() + i, tile));
      if (users.has_value()) users->Give(results[i], shardings[i], Untiled(tile, shardings[i]));
    }
    if (users.has_value()) results = users->Close(meshes_.SpellAxes(UsersAxes(op)));

    for (int i = 0; i < op.result_count(); ++i) {
      Whole& whole = wholes_[op.result(i)] = {results[i], shardings[i], /*of_marked_op=*/true};
      const Sharding& layout = Layout(op, op.operand_count() + i);
      if (layout.unreduced().empty()) continue;
      whole.unreduce = Collective{.kind = CollectiveKind::kUnreduce,
                                  .axes = layout.unreduced(),
                                  .combiner = layout.combiner()};
    }
  }

  IdRange<ValueId> AddOnWholeTensors(const OpView& op, ValueSpan operands) {
    std::vector<Sharding> shardings;
    std::vector<TypeId> types;
    for (int i = 0; i < op.result_count(); ++i) {
      shardings.push_back(Layout(op, op.operand_count() + i).Reduced());
      types.push_back(WholeType(op.result(i), shardings.back()));
    }
    if (shardings.empty()) shardings.emplace_back();  // Shardy wants one even then.
    const std::string spelled = ManualComputation::PerValue(meshes_, shardings);
    const AttributesId attributes = tables_.Intern(
        Attributes(op.attributes()).SetText(kExportedSharding, AttributeKind::kRaw, spelled));
    b_.set_location(op.location());
    return b_.AddOp({op.kind(), operands, types, attributes, {}, {}});
  }

  const Program& from_;
  Tables& tables_;
  const ExportedMeshes& meshes_;
  Context& context_;
  Program to_;
  Builder b_;
  const AxisList all_axes_;
  IdVector<OpId, char> outside_;  // It is marked, or holds an op that is.
  absl::flat_hash_map<ValueId, Whole> wholes_;
};

}  // namespace

absl::StatusOr<bool> MarkOutsideOps(DeviceProgram& plan, const ExportedMeshes& meshes) {
  bool any = false;
  for (const Step& step : plan.steps) {
    if (step.kind != StepKind::kCompute) continue;
    const OpView source = plan.source->op(step.source);
    if (!Has(source, Trait::kOutsideManual) || !source.regions().empty()) continue;
    // Where the user has made every axis manual, XLA would have nothing to partition.
    const AxisList manual = ManualAxesAround(source);
    if (GroupSize(manual) == DeviceCount(plan.program.meshes())) continue;
    ASSIGN_OR_RETURN(const Dims layouts, LayoutsOf(plan, step, manual, meshes));
    const OpView op = plan.program.op(step.ops[step.ops.size() - 1]);
    plan.program.SetAttributes(
        op.id(),
        plan.program.tables().Intern(Attributes(op.attributes()).SetInts(kLayouts, layouts)));
    any = true;
  }
  return any;
}

absl::StatusOr<Program> SplitAtOutsideOps(const Program& local, const ExportedMeshes& meshes,
                                          absl::Span<const Sharding> arguments,
                                          absl::Span<const Sharding> results, Context& context) {
  return Splitter(local, meshes, context).Run(arguments, results);
}

Type Untiled(Type tile, const Sharding& sharding) {
  for (int d = 0; d < tile.rank(); ++d)
    tile.dims[d] = SaturatingMultiply(tile.dims[d], GroupSize(sharding.dim(d)));
  return tile;
}

bool IsEmptyConstant(const Type& type) {
  return type.ElementCount() == 0 && type.quantization.empty();
}

}  // namespace shardc
