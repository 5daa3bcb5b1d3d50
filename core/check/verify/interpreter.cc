#include "core/check/verify/interpreter.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/container/flat_hash_map.h"
#include "absl/container/inlined_vector.h"
#include "absl/strings/str_cat.h"
#include "core/base/diagnostic.h"
#include "core/base/status_macros.h"
#include "core/check/verify/lifetimes.h"
#include "core/check/verify/local_op.h"
#include "core/check/verify/mailboxes.h"
#include "core/check/verify/network.h"
#include "core/ir/attribute_keys.h"
#include "core/ops/eval/scalar_program.h"
#include "core/ops/table.h"
#include "core/ops/types/shape_check.h"
#include "core/ops/user_collectives.h"

namespace shardc {
namespace {

using Values = std::vector<Lanes>;

// The part of a manual region's in or out sharding that its own axes make.
struct ManualPort {
  ManualPort(const OpView& op, ValueId annotated) {
    const Program& program = op.program();
    const Annotation& annotation = program.tables()[program.value(annotated).annotation];
    const DimSpan manual = op.attributes().Ints(attr::kManualAxes);
    Dims unused(manual.begin(), manual.end());
    const auto own = [&](const AxisList& axes) {
      AxisList kept;
      for (const AxisRef axis : axes) {
        if (!absl::c_linear_search(manual, axis.axis)) continue;
        kept.push_back(axis);
        unused.erase(std::remove(unused.begin(), unused.end(), axis.axis), unused.end());
      }
      return kept;
    };
    for (const DimAnnotation& dim : annotation.dims) splits.push_back(own(dim.axes));
    unreduced = own(annotation.unreduced);
    combiner = annotation.combiner;
    const auto mesh = static_cast<int16_t>(op.attributes().Int(attr::kMesh));
    for (const int64_t axis : unused) {
      const auto size = static_cast<int32_t>(program.meshes()[mesh].axes[axis].size);
      replicated.push_back({mesh, static_cast<int16_t>(axis), 1, size});
    }
  }

  std::vector<AxisList> splits;
  AxisList unreduced;
  Combiner combiner = Combiner::kSum;
  AxisList replicated;
};

// Equal, but for the order of sums.
bool AreCopies(const Tensor& a, const Tensor& b, Pace& pace) {
  if (&a == &b) return true;
  if (a.dims() != b.dims()) return false;
  const bool inexact = IsInexact(a.type.element);
  double largest = 0;
  for (const int64_t i : pace.Upto(inexact ? a.size() : 0)) {
    largest = std::fmax(largest, std::abs(a[i].complex()));
  }
  for (const int64_t i : pace.Upto(a.size())) {
    if (a[i] == b[i]) continue;
    if (!inexact || !(std::abs(a[i].complex() - b[i].complex()) <= 1e-10 * largest)) return false;
  }
  return true;
}

class Interpreter {
 public:
  Interpreter(const Program& program, const Devices& devices, const RunOptions& options,
              Budget& budget)
      : program_(program),
        devices_(devices),
        options_(options),
        budget_(budget),
        lifetimes_(program),
        mailboxes_(devices.count(), budget),
        values_(program.value_ids().size()),
        scalar_programs_(program.region_ids().size()) {}

  absl::StatusOr<Values> RunRegion(const Region& region, Values arguments,
                                   const DeviceSet& active) {
    for (size_t i = 0; i < arguments.size(); ++i) {
      RETURN_IF_ERROR(Define(region.arguments[i], std::move(arguments[i]), active));
    }
    for (const OpId id : region.ops) {
      const OpView op = program_.op(id);
      if (absl::Status status = Step(op, active); !status.ok()) return At(op.place(), status);
    }
    ASSIGN_OR_RETURN(Values results, Read(region.results));
    for (const ValueId result : region.results) {
      if (&program_.region(program_.value(result).region) == &region) values_[result] = {};
    }
    return results;
  }

 private:
  // Serves one op on one device.
  class Host final : public Evaluation::Host {
   public:
    Host(Interpreter& interpreter, const OpView& op, int device)
        : interpreter_(interpreter), op_(op), device_(device) {
      for (const RegionId region : op.regions()) {
        ScalarProgram* compiled = compiled_.emplace_back(interpreter.Compiled(region));
        if (compiled == nullptr) continue;
        compiled->Capture([&](ValueId value) { return (*interpreter.values_[value][device])[0]; });
      }
    }

    void Apply(int region, const Scalar* arguments, Scalar* results) override {
      if (ScalarProgram* compiled = compiled_[region]) {
        pace().Go(compiled->steps());  // The loop that called ends at its next step.
        return compiled->Apply(arguments, results);
      }
      if (failure_.ok())
        failure_ = interpreter_.RunOnScalars(op_.region(region), device_, arguments, results);
    }
    absl::Status Spend(int64_t work) override {
      return failure_.ok() ? interpreter_.budget_.Spend(work) : failure_;
    }
    absl::Status CanHold(const Type& type) override { return interpreter_.budget_.CanHold(type); }
    Pace& pace() override { return interpreter_.budget_.pace(); }

   private:
    Interpreter& interpreter_;
    OpView op_;
    int device_;
    absl::InlinedVector<ScalarProgram*, 2> compiled_;
    absl::Status failure_;
  };

  struct CompiledRegion {
    bool tried = false;
    std::optional<ScalarProgram> program;
  };

  absl::Status Step(const OpView& op, const DeviceSet& active) {
    RETURN_IF_ERROR(budget_.Spend(kWorkPerOp * devices_.count()));
    ASSIGN_OR_RETURN(Values results, Run(op, active));
    for (int i = 0; i < op.result_count(); ++i) {
      RETURN_IF_ERROR(Define(op.result(i), std::move(results[i]), active));
    }
    for (const ValueId value : lifetimes_.ended(op.id())) values_[value] = {};
    return absl::OkStatus();
  }

  absl::StatusOr<Values> Run(const OpView& op, const DeviceSet& active) {
    using enum OpKind;
    if (op.kind() == kWhile) return RunWhile(op, active);
    if (op.kind() == kCase) return RunCase(op, active);
    if (op.kind() == kManualComputation) return RunManual(op, active);
    if (op.kind() == kCollective) return RunCollective(op, active);
    const OpInfo& info = Info(op.kind());
    if (info.Has(Trait::kPassesOn)) return Read(op.operands());
    if (info.Has(Trait::kDeviceId)) return DeviceIds(op, active);
    if (info.Has(Trait::kCommunicates)) return RunUserCollective(op, active);
    if ((op.kind() == kSend || op.kind() == kRecv) && UserTransferKind(op).has_value() &&
        ListedIdsOf(op).pairs) {
      ASSIGN_OR_RETURN(const Values operands, Read(op.operands()));
      return mailboxes_.Run(op, operands, active);
    }
    return RunOnEachDevice(op, active);
  }

  absl::StatusOr<Values> RunOnEachDevice(const OpView& op, const DeviceSet& active) {
    ASSIGN_OR_RETURN(Values results, Blank(op.result_count()));
    using Inputs = absl::InlinedVector<const Tensor*, 3>;
    absl::flat_hash_map<Inputs, int> first_with;
    first_with.reserve(active.size());
    Inputs inputs;
    for (const int device : active) {
      inputs.clear();
      for (const ValueId value : op.operands()) inputs.push_back(values_[value][device].get());
      for (const ValueId value : lifetimes_.captured(op.id())) {
        inputs.push_back(values_[value][device].get());
      }
      RETURN_IF_ERROR(budget_.Turn(op.operand_count() + op.result_count()));
      if (const int twin = first_with.try_emplace(inputs, device).first->second; twin != device) {
        for (Lanes& lanes : results) lanes[device] = lanes[twin];
        continue;
      }
      Host host(*this, op, device);
      ASSIGN_OR_RETURN(std::vector<Tensor> tensors,
                       RunLocalOp(op, absl::MakeSpan(inputs).first(op.operand_count()), host));
      for (size_t i = 0; i < tensors.size(); ++i)
        results[i][device] = budget_.Keep(std::move(tensors[i]));
    }
    return results;
  }

  absl::StatusOr<Values> RunWhile(const OpView& op, DeviceSet active) {
    ASSIGN_OR_RETURN(Values carries, Read(op.operands()));
    while (true) {
      ASSIGN_OR_RETURN(const Values test, RunRegion(op.region(0), carries, active));
      std::erase_if(active, [&](int device) { return (*test[0][device])[0].integer() == 0; });
      if (active.empty()) return carries;
      RETURN_IF_ERROR(budget_.Spend(kWorkPerOp * devices_.count() * (op.operand_count() + 1)));
      if (++loop_steps_ > options_.max_loop_steps) {
        return Inconclusive(
            "LOOP_BUDGET_SPENT",
            absl::StrCat("loops are still running after ", options_.max_loop_steps, " iterations"),
            "narrow the ranges of the arguments that decide how long they run");
      }
      ASSIGN_OR_RETURN(const Values next, RunRegion(op.region(1), carries, active));
      RETURN_IF_ERROR(Merge(next, active, carries));
    }
  }

  // An index that is out of range takes the last branch.
  absl::StatusOr<Values> RunCase(const OpView& op, const DeviceSet& active) {
    std::vector<DeviceSet> takers(op.regions().size());
    for (const int device : active) {
      const uint64_t index = (*values_[op.operand(0)][device])[0].natural();
      takers[std::min<uint64_t>(index, takers.size() - 1)].push_back(device);
    }
    ASSIGN_OR_RETURN(Values results, Blank(op.result_count()));
    for (int64_t i = 0; i < std::ssize(takers); ++i) {
      if (takers[i].empty()) continue;
      ASSIGN_OR_RETURN(const Values taken, RunRegion(op.region(i), {}, takers[i]));
      RETURN_IF_ERROR(Merge(taken, takers[i], results));
    }
    return results;
  }

  absl::StatusOr<Values> RunManual(const OpView& op, const DeviceSet& active) {
    ASSIGN_OR_RETURN(Values arguments, Read(op.operands()));
    for (size_t i = 0; i < arguments.size(); ++i) {
      const ManualPort port(op, op.region().arguments[i]);
      Network network(devices_, active, budget_);
      ASSIGN_OR_RETURN(const Lanes pieces, network.SliceEvenly(arguments[i], port.splits));
      ASSIGN_OR_RETURN(arguments[i], network.Unreduce(pieces, port.unreduced, port.combiner));
    }
    ASSIGN_OR_RETURN(Values results, RunRegion(op.region(), std::move(arguments), active));
    for (int i = 0; i < op.result_count(); ++i) {
      const ManualPort port(op, op.result(i));
      if (lifetimes_.IsUsed(op.result(i))) {
        RETURN_IF_ERROR(ShareCopies(i, port.replicated, active, results[i]));
      }
      Network network(devices_, active, budget_);
      ASSIGN_OR_RETURN(const Lanes pieces,
                       network.Reduce(results[i], port.unreduced, port.combiner));
      ASSIGN_OR_RETURN(results[i], network.Gather(pieces, port.splits));
    }
    return results;
  }

  // A result that leaves a manual region as replicated means nothing unless it is.
  absl::Status ShareCopies(int result, AxisSpan axes, const DeviceSet& active, Lanes& lanes) const {
    for (const int device : active) {
      RETURN_IF_ERROR(budget_.Turn());
      const int first = devices_.Peer(device, axes, 0);
      if (lanes[first] == nullptr || !AreCopies(*lanes[first], *lanes[device], budget_.pace())) {
        return Inconclusive("RESULT_VARIES",
                            absl::StrCat("result ", result,
                                         " of a manual region is declared replicated, but devices ",
                                         first, " and ", device, " hold different values"),
                            "reduce it over the axes that it varies over, or split it by them");
      }
      lanes[device] = lanes[first];
    }
    return absl::OkStatus();
  }

  absl::StatusOr<Values> DeviceIds(const OpView& op, const DeviceSet& active) {
    Lanes ids(devices_.count());
    for (const int device : active) {
      RETURN_IF_ERROR(budget_.Turn());
      const int64_t partitions = program_.tables().grid().partitions;
      const int64_t id =
          op.kind() == OpKind::kPartitionId ? device % partitions : device / partitions;
      ids[device] = budget_.Keep(Tensor(op.result_type(), Scalar::Integer(id)));
    }
    return Values{std::move(ids)};
  }

  absl::StatusOr<Values> RunCollective(const OpView& op, const DeviceSet& active) {
    const Lanes operand = op.operand_count() == 0 ? Lanes() : values_[op.operand(0)];
    ASSIGN_OR_RETURN(Lanes result,
                     Network(devices_, active, budget_).Run(op.collective(), operand));
    return Values{std::move(result)};
  }

  absl::StatusOr<Values> RunUserCollective(const OpView& op, const DeviceSet& active) {
    Host host(*this, op, active.front());
    const auto combine = [&](Scalar a, Scalar b) {
      std::array<Scalar, 2> values = {a, b};
      host.Apply(0, values.data(), values.data());
      return values[0];
    };
    ASSIGN_OR_RETURN(const Values operands, Read(op.operands()));
    Values results(op.result_count());
    for (int i = 0; i < op.result_count(); ++i) {
      const ElementType element = HeldType(op.result_type(i)).element;
      ASSIGN_OR_RETURN(
          results[i],
          Network(devices_, active, budget_).RunUserOp(op, operands, i, element, combine));
    }
    RETURN_IF_ERROR(host.Spend(0));
    return results;
  }

  // The slow way to apply a region to elements, for one that does not compile.
  absl::Status RunOnScalars(const Region& region, int device, const Scalar* arguments,
                            Scalar* results) {
    Values tensors;
    for (const ValueId argument : region.arguments) {
      tensors.emplace_back(devices_.count())[device] =
          budget_.Keep(Tensor(HeldType(program_.type(argument)), *arguments++));
    }
    const bool observed = std::exchange(observed_, false);
    const absl::StatusOr<Values> returned = RunRegion(region, std::move(tensors), {device});
    observed_ = observed;
    RETURN_IF_ERROR(returned.status());
    for (const Lanes& lanes : *returned) *results++ = (*lanes[device])[0];
    return absl::OkStatus();
  }

  // Null if the region does not compile.
  ScalarProgram* Compiled(RegionId region) {
    CompiledRegion& compiled = scalar_programs_[region];
    if (!std::exchange(compiled.tried, true))
      compiled.program = ScalarProgram::Compile(program_, region);
    return compiled.program.has_value() ? &*compiled.program : nullptr;
  }

  // Ops trust static types, so a dynamic shape must be checked where it flows into one.
  absl::Status Define(ValueId value, Lanes lanes, const DeviceSet& active) {
    const Type& type = program_.type(value);
    for (const int device : active) {
      RETURN_IF_ERROR(budget_.Turn());
      if (absl::c_equal(lanes[device]->dims(), type.dims, Agree)) continue;
      return InvalidInput("ILL_TYPED",
                          absl::StrCat("a value of ", FormatType(type), " turns out to be ",
                                       FormatType(lanes[device]->type)),
                          "bind dynamic dimensions to sizes that fit each other");
    }
    if (observed_ && options_.observer) RETURN_IF_ERROR(options_.observer(value, active, lanes));
    values_[value] = std::move(lanes);
    return budget_.pace().status();
  }

  absl::StatusOr<Values> Read(ValueSpan ids) const {
    Values values;
    for (const ValueId id : ids) {
      RETURN_IF_ERROR(budget_.Turn(devices_.count()));
      values.push_back(values_[id]);
    }
    return values;
  }

  // Values that no device holds yet.
  absl::StatusOr<Values> Blank(int count) const {
    Values values(count);
    for (Lanes& lanes : values) lanes = budget_.pace().Filled<TensorPtr>(devices_.count());
    RETURN_IF_ERROR(budget_.pace().status());
    return values;
  }

  absl::Status Merge(const Values& from, const DeviceSet& devices, Values& into) const {
    for (size_t i = 0; i < into.size(); ++i) {
      RETURN_IF_ERROR(budget_.Turn(std::ssize(devices)));
      for (const int device : devices) into[i][device] = from[i][device];
    }
    return absl::OkStatus();
  }

  const Program& program_;
  const Devices& devices_;
  const RunOptions& options_;
  Budget& budget_;
  Lifetimes lifetimes_;
  Mailboxes mailboxes_;
  IdVector<ValueId, Lanes> values_;
  IdVector<RegionId, CompiledRegion> scalar_programs_;
  int64_t loop_steps_ = 0;
  bool observed_ = true;
};

}  // namespace

absl::StatusOr<std::vector<Lanes>> Interpret(const Program& program, const Devices& devices,
                                             std::vector<Lanes> arguments,
                                             const RunOptions& options, Budget& budget) {
  return Interpreter(program, devices, options, budget)
      .RunRegion(program.main(), std::move(arguments), devices.All());
}

}  // namespace shardc
