#include "tests/random/survivors.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

#include "core/base/random.h"
#include "core/check/verify/compare.h"
#include "core/check/verify/inputs.h"
#include "core/check/verify/network.h"
#include "core/check/verify/simulator.h"
#include "core/ops/rule_set.h"

namespace shardc {
namespace {

// One value, on one of the times that it is computed.
struct Event {
  ValueId value;
  DeviceSet active;
  Lanes lanes;
};
using Trace = std::vector<Event>;

// Whether the operand says which elements the op takes, as opposed to holding them.
bool Steers(const OpView& op, int operand) {
  switch (op.kind()) {
    case OpKind::kSelect:
      return operand == 0;
    case OpKind::kDynamicSlice:
    case OpKind::kGather:
      return operand >= 1;
    case OpKind::kDynamicUpdateSlice:
    case OpKind::kRaggedDot:
      return operand >= 2;
    case OpKind::kScatter:
      return operand == op.result_count();
    default:
      return false;
  }
}

// Finite, because real data that is only multiplied by zero is as good as unread.
Scalar FinitePoison(ElementType element, Random& random) {
  while (true) {
    const Scalar poison = Poison(element, random);
    if (!IsInexact(element) || !std::isnan(poison.real())) return poison;
  }
}

// Whether the op is in a step that reduces by a maximum or a minimum, or selects by rank.
bool ServesAnExtreme(const DeviceProgram& plan, OpId op) {
  for (const Step& step : plan.steps) {
    if (step.kind != StepKind::kCompute || step.ops.size() == 0 || op < step.ops[0] ||
        op > step.ops[step.ops.size() - 1] || !step.source.valid())
      continue;
    const OpView source = plan.source->op(step.source);
    if (source.kind() == OpKind::kTopK || source.kind() == OpKind::kSelectAndScatter) return true;
    if (source.kind() != OpKind::kReduce && source.kind() != OpKind::kReduceWindow) return false;
    const std::optional<Combiner> combiner = RegionCombiner(*plan.source, source.region());
    return combiner == Combiner::kMax || combiner == Combiner::kMin;
  }
  return false;
}

class Tracer {
 public:
  Tracer(const DeviceProgram& right, const DeviceProgram& damaged, const VerifyOptions& options)
      : plan_(right),
        options_(options),
        devices_(right.program.meshes()),
        right_(right, devices_, budget_),
        damaged_(damaged, devices_, budget_),
        steering_(right.program.value_ids().size()) {
    // A user comes after what it uses. A tile is data, whatever is made of it later.
    for (int32_t i = right.program.op_ids().size() - 1; i >= 0; --i) {
      const OpView op = right.program.op(OpId(i));
      const bool feeds = op.result_count() == 1 && steering_[op.result()] != 0;
      for (int k = 0; k < op.operand_count(); ++k) {
        if ((feeds || Steers(op, k)) && right_.claims(op.operand(k)).empty())
          steering_[op.operand(k)] = 1;
      }
    }
  }

  Excuse Run(const Program& program, OpId site) {
    const ValueId damaged_value = plan_.program.op(site).result();
    arguments_ = RandomArguments(program, devices_, options_, budget_).value();
    std::optional<Trace> expected = Record(right_, nullptr);
    if (!expected.has_value()) return Excuse::kNeverRuns;
    expected_ = *std::move(expected);
    const std::optional<Trace> actual = Record(damaged_, nullptr);
    if (!actual.has_value() || !IsInStep(*actual)) return Excuse::kNone;
    if (const std::optional<Excuse> excuse = CompareClaims(*actual)) return *excuse;

    Excuse excuse = Excuse::kNeverRuns;
    for (size_t i = 0; i < expected_.size(); ++i) {
      const Event& event = (*actual)[i];
      if (event.value == damaged_value) excuse = std::max(excuse, Excuse::kSameResult);
      if (SameBits(expected_[i], event)) continue;
      if (steering_[event.value] == 0) return ExcuseData(*actual, site);
      excuse = Excuse::kSamePicks;
    }
    return excuse;
  }

 private:
  // With a `model`, data is poisoned wherever that run differed from the right plan's.
  std::optional<Trace> Record(const Simulator& simulator, const Trace* model) {
    Trace trace;
    const auto record = [&](ValueId value, const DeviceSet& active, Lanes& lanes) {
      Event event{value, active, lanes};
      if (const size_t i = trace.size(); model != nullptr) {
        if (i >= model->size() || !IsSameRun(event, (*model)[i])) return absl::AbortedError("");
        if (steering_[value] == 0) PoisonDifferences(expected_[i], (*model)[i], event.lanes);
        lanes = event.lanes;
      }
      trace.push_back(std::move(event));
      return absl::OkStatus();
    };
    if (!simulator.Run(arguments_, options_.seed, {options_.max_loop_steps, record}).ok())
      return std::nullopt;
    return trace;
  }

  void PoisonDifferences(const Event& a, const Event& b, Lanes& lanes) {
    for (const int device : a.active) {
      if (a.lanes[device]->elements == b.lanes[device]->elements) continue;
      Tensor tensor = *lanes[device];
      for (int64_t i = 0; i < tensor.size(); ++i) {
        if ((*a.lanes[device])[i] != (*b.lanes[device])[i])
          tensor[i] = FinitePoison(tensor.type.element, random_);
      }
      lanes[device] = budget_.Keep(std::move(tensor));
    }
  }

  // For a run in which data differs, but no tile does.
  Excuse ExcuseData(const Trace& actual, OpId site) {
    if (IgnoresDifferences(damaged_, actual)) return Excuse::kUnread;
    // The damaged plan takes from another place what the right one does, bit for bit.
    if (IgnoresDifferences(right_, actual)) return Excuse::kSamePicks;
    return ServesAnExtreme(plan_, site) ? Excuse::kOutranked : Excuse::kNone;
  }

  bool IgnoresDifferences(const Simulator& simulator, const Trace& actual) {
    const std::optional<Trace> poisoned = Record(simulator, &actual);
    return poisoned.has_value() && IsInStep(*poisoned) && !CompareClaims(*poisoned).has_value();
  }

  static bool IsSameRun(const Event& a, const Event& b) {
    return a.value == b.value && a.active == b.active;
  }
  bool IsInStep(const Trace& trace) const {
    return std::ranges::equal(expected_, trace, IsSameRun);
  }

  static bool SameBits(const Event& a, const Event& b) {
    return std::ranges::all_of(a.active, [&](int device) {
      return a.lanes[device]->elements == b.lanes[device]->elements;
    });
  }

  // Nothing if every tile has the right plan's bits, outside its padding.
  std::optional<Excuse> CompareClaims(const Trace& trace) {
    std::optional<Excuse> worst;
    for (size_t i = 0; i < trace.size(); ++i) {
      if (SameBits(expected_[i], trace[i])) continue;
      for (const TileId claim : right_.claims(trace[i].value)) {
        worst = std::max(worst, CompareClaim(claim, expected_[i], trace[i]));
      }
    }
    return worst;
  }

  std::optional<Excuse> CompareClaim(TileId claim, const Event& a, const Event& b) {
    if (!CompareData(claim, a.active, a.lanes, b.lanes).has_value()) return std::nullopt;
    const Sharding& sharding = right_.ShardingOf(claim);
    const auto total = [&](const Lanes& parts) {
      return Network(devices_, a.active, budget_)
          .Reduce(parts, sharding.unreduced(), sharding.combiner())
          .value();
    };
    return CompareData(claim, a.active, total(a.lanes), total(b.lanes))
        .value_or(Excuse::kSameTotal);
  }

  std::optional<Excuse> CompareData(TileId claim, const DeviceSet& active, const Lanes& a,
                                    const Lanes& b) const {
    constexpr double kLastBits = 1e-14;
    const Dims& shape = plan_.source->type(plan_.tiles[claim].global).dims;
    std::optional<Excuse> excuse;
    Pace pace;
    for (const int device : active) {
      const Tensor& x = *a[device];
      const Tensor& y = *b[device];
      const Dims data = devices_.Place(device, shape, right_.ShardingOf(claim).dims()).data;
      for (const int64_t i : Offsets(data, View::Of(x.dims()).strides, pace)) {
        if (x[i] == y[i]) continue;
        if (Distance(x[i], y[i], x.type.element) > kLastBits) return Excuse::kNone;
        excuse = Excuse::kRounding;
      }
    }
    return excuse;
  }

  const DeviceProgram& plan_;
  const VerifyOptions& options_;
  const Devices devices_;
  Context context_;
  Budget budget_{context_, 0};
  Random random_{options_.seed};
  const Simulator right_;
  const Simulator damaged_;
  // Whether a value is an offset or a mask that the plan works out, or goes into one.
  IdVector<ValueId, char> steering_;
  std::vector<Lanes> arguments_;
  Trace expected_;
};

}  // namespace

std::string_view ExcuseText(Excuse excuse) {
  static constexpr auto kTexts =
      std::to_array<std::string_view>({"never runs", "same result", "same picks", "unread",
                                       "outranked", "same total", "rounding", "UNEXPLAINED"});
  return kTexts[static_cast<size_t>(excuse)];
}

Excuse TraceDamage(const Program& program, const DeviceProgram& right, const DeviceProgram& damaged,
                   OpId site, const VerifyOptions& options) {
  return Tracer(right, damaged, options).Run(program, site);
}

}  // namespace shardc
