// The one IR: a tensor program in SSA form, as flat arrays.
#pragma once

#include <cstdint>
#include <memory>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/types/span.h"
#include "core/base/diagnostic.h"
#include "core/base/id.h"
#include "core/ir/op_kind.h"
#include "core/ir/tables.h"

namespace shardc {

using OpId = Id<struct Op>;
using ValueId = Id<struct Value>;
using RegionId = Id<struct Region>;
using ValueSpan = absl::Span<const ValueId>;

// Where an op or a port stands in the request, and in the code that made the request.
struct Location {
  // A line and column of the text, from 1. A typed program has no lines: there `line` is
  // -1 - (the function's index), and `column` is the op's index, or -1 for the function itself.
  int32_t line = 0;
  int32_t column = 0;
  OriginId origin;
};
Place PlaceOf(const Location& location);

struct Value {
  TypeId type;
  OpId op;                  // What defines it; invalid for a region's argument.
  RegionId region;          // Where it is defined.
  AnnotationId annotation;  // Invalid if it has none.
  std::string_view name;    // As the request writes it, such as "%12". May be empty or repeat.
};

// Read it through OpView.
struct Op {
  OpKind kind = OpKind::kUnknown;
  AttributesId attributes;
  RegionId parent;
  int32_t first_operand = 0;
  int32_t operand_count = 0;
  int32_t first_region = 0;
  int32_t region_count = 0;
  IdRange<ValueId> results;
  Location location;
};

// One block. Its ops may use values of the regions around it. It has no terminator op.
struct Region {
  OpId parent;  // Invalid for a function.
  std::vector<ValueId> arguments;
  std::vector<OpId> ops;  // In order of execution.
  std::vector<ValueId> results;
};

// An argument or a result of the program.
struct Port {
  std::string_view name;    // Such as "params['w']". May be empty.
  AnnotationId annotation;  // Of a result. An argument's annotation is on its value.
  AttributesId attributes = Tables::kNoAttributes;  // Others, kept for export; all kRaw.
  Location location;
};

// What Program::AddOp() takes.
struct NewOp {
  OpKind kind = OpKind::kUnknown;
  ValueSpan operands;
  absl::Span<const TypeId> result_types;
  AttributesId attributes = Tables::kNoAttributes;
  absl::Span<const RegionId> regions;
  Location location;
};

// A `stablehlo.composite` whose decomposition has been inlined. Only the export needs it.
struct Composite {
  AttributesId attributes;  // Its name, version and attributes.
  std::vector<ValueId> operands;
  std::vector<ValueId> results;
  int32_t depth = 0;  // How many composites it stands in.
};

// The form in which a program was brought, which decides how its annotations are read.
enum class Dialect : uint8_t { kStableHlo, kShard };

class OpView;

// After reading, a program is one tree of regions under main(), and has no calls.
//
// Shardings live on values, never in attributes:
//  - kShardingConstraint, kReshard and any op with `sdy.sharding`: on its results.
//  - kManualComputation: out_shardings on its results, and in_shardings on its region's arguments.
//    Both are as written, so they describe the outer tensor and hold the manual axes. Its
//    attributes are "mesh" and "manual_axes", as indices.
//
// A region is made before the op that holds it, so an op's id is higher than those inside it.
class Program {
 public:
  explicit Program(std::shared_ptr<Tables> tables) : tables_(std::move(tables)) {}
  // A copy with tables of its own, so that it can take another mesh or go to another thread. It
  // borrows text from this program's tables.
  Program Fork() const;

  // Interning changes no program, so a const program allows it.
  Tables& tables() const { return *tables_; }
  const std::shared_ptr<Tables>& shared_tables() const { return tables_; }
  MeshSpan meshes() const { return tables_->meshes(); }

  RegionId AddRegion() { return regions_.Add({}); }
  ValueId AddArgument(RegionId region, TypeId type);
  // Appends an op to `region`. Spans from earlier OpViews become invalid, and `op` must not
  // point into one.
  OpId AddOp(RegionId region, const NewOp& op);
  void Reserve(int32_t op_count);

  OpView op(OpId id) const;
  Value& value(ValueId id) { return values_[id]; }
  const Value& value(ValueId id) const { return values_[id]; }
  Region& region(RegionId id) { return regions_[id]; }
  const Region& region(RegionId id) const { return regions_[id]; }
  const Type& type(ValueId id) const { return tables()[values_[id].type]; }
  TypeId type_id(ValueId id) const { return values_[id].type; }

  IdRange<OpId> op_ids() const { return ops_.ids(); }
  IdRange<ValueId> value_ids() const { return values_.ids(); }
  IdRange<RegionId> region_ids() const { return regions_.ids(); }
  // All operands of all ops are numbered in one sequence: see OpView::use().
  int32_t use_count() const { return static_cast<int32_t>(operands_.size()); }

  // For tools that rewrite a program in place.
  void SetOperand(OpId op, int index, ValueId value);
  void SetKind(OpId op, OpKind kind) { ops_[op].kind = kind; }
  void SetAttributes(OpId op, AttributesId attributes) { ops_[op].attributes = attributes; }
  void SetLocation(OpId op, const Location& location) { ops_[op].location = location; }

  // What a program has beside its ops.
  struct Interface {
    std::string_view name;  // Of the entry function.
    Dialect dialect = Dialect::kStableHlo;
    RegionId main;
    std::vector<Port> arguments;
    std::vector<Port> results;
  };
  Interface& interface() { return interface_; }
  const Interface& interface() const { return interface_; }
  const Region& main() const { return regions_[interface_.main]; }
  // Whatever copies a program may leave any of them out.
  std::vector<Composite>& composites() { return composites_; }
  const std::vector<Composite>& composites() const { return composites_; }

 private:
  friend class OpView;

  std::shared_ptr<Tables> tables_;
  IdVector<OpId, Op> ops_;
  IdVector<ValueId, Value> values_;
  IdVector<RegionId, Region> regions_;
  std::vector<ValueId> operands_;
  std::vector<RegionId> op_regions_;
  Interface interface_;
  std::vector<Composite> composites_;
};

// One op of a program. Cheap to copy.
class OpView {
 public:
  OpView(const Program& program, OpId id) : program_(&program), id_(id) {}

  const Program& program() const { return *program_; }
  OpId id() const { return id_; }
  OpKind kind() const { return op().kind; }
  RegionId parent() const { return op().parent; }
  const Location& location() const { return op().location; }
  Place place() const { return PlaceOf(location()); }

  AttributesId attributes_id() const { return op().attributes; }
  const Attributes& attributes() const { return program_->tables()[op().attributes]; }
  // Only of an OpKind::kCollective.
  const Collective& collective() const;

  int operand_count() const { return op().operand_count; }
  ValueSpan operands() const {
    return {program_->operands_.data() + op().first_operand, static_cast<size_t>(operand_count())};
  }
  ValueId operand(int64_t i) const { return program_->operands_[use(i)]; }
  const Type& operand_type(int64_t i) const { return program_->type(operand(i)); }
  // The number of operand `i` among all the program's operands.
  int32_t use(int64_t i) const { return op().first_operand + static_cast<int32_t>(i); }

  int result_count() const { return op().results.size(); }
  IdRange<ValueId> results() const { return op().results; }
  ValueId result(int64_t i = 0) const { return op().results[i]; }
  const Type& result_type(int64_t i = 0) const { return program_->type(result(i)); }

  absl::Span<const RegionId> regions() const {
    return {program_->op_regions_.data() + op().first_region,
            static_cast<size_t>(op().region_count)};
  }
  const Region& region(int64_t i = 0) const { return program_->region(regions()[i]); }

 private:
  const Op& op() const { return program_->ops_[id_]; }

  const Program* program_;
  OpId id_;
};

inline OpView Program::op(OpId id) const { return {*this, id}; }

// It is inline for the stages that copy every op, most of which know that it has one result.
inline OpId Program::AddOp(RegionId region, const NewOp& op) {
  const OpId id = ops_.Add({
      .kind = op.kind,
      .attributes = op.attributes,
      .parent = region,
      .first_operand = use_count(),
      .operand_count = static_cast<int32_t>(op.operands.size()),
      .first_region = static_cast<int32_t>(op_regions_.size()),
      .region_count = static_cast<int32_t>(op.regions.size()),
      .results = {ValueId(values_.size()), static_cast<int32_t>(op.result_types.size())},
      .location = op.location,
  });
  for (const ValueId operand : op.operands) operands_.push_back(operand);
  for (const RegionId inner : op.regions) {
    op_regions_.push_back(inner);
    regions_[inner].parent = id;
  }
  for (const TypeId type : op.result_types) values_.Add({.type = type, .op = id, .region = region});
  regions_[region].ops.push_back(id);
  return id;
}

// The axes of a kManualComputation, in mesh order and canonical form.
AxisList ManualAxes(const OpView& op);

}  // namespace shardc
