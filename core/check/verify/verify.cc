#include "core/check/verify/verify.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "core/base/arithmetic.h"
#include "core/base/limits.h"
#include "core/base/random.h"
#include "core/base/status_macros.h"
#include "core/check/verify/compare.h"
#include "core/check/verify/inputs.h"
#include "core/check/verify/interpreter.h"
#include "core/check/verify/lifetimes.h"
#include "core/check/verify/network.h"
#include "core/check/verify/reducers.h"
#include "core/check/verify/simulator.h"
#include "core/ops/splice.h"
#include "core/ops/table.h"

namespace shardc {
namespace {

using Values = std::vector<Lanes>;

// An error within this many times the measured rounding noise is put down to that noise.
constexpr double kNoiseMargin = 16;
// Noise past this share of a result (or of 1) leaves nothing to compare.
constexpr double kMostNoise = 1e-7;

absl::Status TooLarge(int64_t estimate, int64_t limit, std::string_view unit) {
  return OverLimit(
      "TOO_LARGE_TO_VERIFY",
      absl::StrFormat("running the program takes about %.2g %s, over the limit of %.2g",
                      static_cast<double>(estimate), unit, static_cast<double>(limit)),
      "verify it with smaller shapes or fewer devices");
}

// Gives the work of both runs, if they fit the limits.
absl::StatusOr<int64_t> Admit(const Program& original, const DeviceProgram& plan,
                              const Devices& devices, const Limits& limits) {
  const RunEstimate whole = EstimateRun(original, devices.count(), /*per_device=*/false);
  const RunEstimate split = EstimateRun(plan.program, devices.count(), /*per_device=*/true);
  const int64_t work = SaturatingAdd(whole.work, split.work);
  const int64_t bytes = SaturatingAdd(whole.peak_bytes, split.peak_bytes);
  if (work > limits.max_verify_work)
    return TooLarge(work, limits.max_verify_work, "scalar operations");
  if (bytes > limits.max_verify_bytes) return TooLarge(bytes, limits.max_verify_bytes, "bytes");
  return work;
}

// Whether the error is about the program, and not an interruption of the request.
bool IsAboutTheRun(const absl::Status& status) {
  return absl::IsUnimplemented(status) || absl::IsInvalidArgument(status);
}

// Scrambles the last bits of a number, unless they show that it is exact.
double Jittered(double value, uint64_t salt) {
  constexpr uint64_t kLastBits = 0xFF;
  const auto bits = std::bit_cast<uint64_t>(value);
  if ((bits & kLastBits) == 0 || !std::isfinite(value)) return value;
  return std::bit_cast<double>(bits ^ (Random(bits + salt).Next() & kLastBits));
}

std::string DescribeElement(const Difference& difference) {
  return absl::StrCat("on device ", difference.device, ", element [",
                      absl::StrJoin(difference.index, ", "), "] is ", difference.actual,
                      " but should be ", difference.expected);
}

std::string Describe(const Difference& difference) {
  const std::string element = DescribeElement(difference);
  if (difference.op.empty())
    return absl::StrCat("result ", difference.result, " is wrong: ", element);
  return absl::StrCat("result ", difference.result, " is wrong, first at `", difference.op, "`",
                      difference.value.empty() ? "" : absl::StrCat(" (", difference.value, ")"),
                      ": ", element);
}

Diagnostic WrongPlan(std::string cause, Place place) {
  return {.code = "WRONG_PLAN",
          .cause = std::move(cause),
          .fix = "this is a fault in shardc, so please report it with the program",
          .place = std::move(place)};
}

// The values that may hold anything somewhere: a splice with gaps, and what is computed from it up
// to a value that the program names. No claim about them can be checked.
IdVector<ValueId, char> PartlyUndefined(const Program& source) {
  IdVector<ValueId, char> undefined(source.value_ids().size());
  for (const OpId id : source.op_ids()) {
    const OpView op = source.op(id);
    const auto is_undefined = [&](ValueId value) { return undefined[value] != 0; };
    if (!LeavesGaps(op) && std::ranges::none_of(op.operands(), is_undefined)) continue;
    for (const ValueId result : op.results())
      undefined[result] = static_cast<char>(source.value(result).name.empty());
  }
  return undefined;
}

// Whether a run keeps the sign of a zero, or makes every zero positive as soon as it is computed.
enum class Zeros : uint8_t { kSigned, kUnsigned };

class Verifier {
 public:
  Verifier(const Program& original, const DeviceProgram& plan, const VerifyOptions& options,
           const Devices& devices, Budget& budget, Zeros zeros)
      : original_(original),
        plan_(plan),
        options_(options),
        devices_(devices),
        all_(devices.All()),
        budget_(budget),
        simulator_(plan, devices, budget),
        zeros_(zeros) {}

  // Leaves the outcome alone if it fails.
  absl::Status Run(Verdict& verdict) {
    ASSIGN_OR_RETURN(arguments_, RandomArguments(original_, devices_, options_, budget_));
    ASSIGN_OR_RETURN(expected_, RunWhole(original_, nullptr));
    const absl::StatusOr<Values> actual = RunPlan(nullptr);
    if (absl::IsInvalidArgument(actual.status())) {
      const Diagnostic failure = ToDiagnostic(actual.status());
      verdict.outcome = Outcome::kMismatch;
      verdict.reason =
          WrongPlan(absl::StrCat("the plan cannot run: ", failure.cause), failure.place);
      return absl::OkStatus();
    }
    RETURN_IF_ERROR(actual.status());
    absl::Status doubt;
    for (int i = 0; i < std::ssize(expected_) && !verdict.difference.has_value(); ++i) {
      const absl::Status status = CompareResult(i, (*actual)[i], verdict);
      if (!absl::IsUnimplemented(status)) RETURN_IF_ERROR(status);
      doubt.Update(status);
    }
    if (verdict.difference.has_value()) return Explain(verdict);
    RETURN_IF_ERROR(doubt);
    if (options_.check_every_tile) return CheckEveryTile(verdict);
    verdict.outcome = Outcome::kPassed;
    return absl::OkStatus();
  }

 private:
  struct WrongTile {
    ValueId global;
    Difference difference;
    bool is_left_open = false;  // Whether StableHLO allows its op more than one result.
  };

  absl::StatusOr<Values> RunWhole(const Program& program, Observer observer) {
    return Interpret(program, devices_, arguments_, OptionsFor(program, std::move(observer)),
                     budget_);
  }

  absl::StatusOr<Values> RunPlan(Observer observer) {
    return simulator_.Run(arguments_, options_.seed,
                          OptionsFor(plan_.program, std::move(observer)));
  }

  RunOptions OptionsFor(const Program& program, Observer observer) {
    if (zeros_ == Zeros::kSigned) return {options_.max_loop_steps, std::move(observer)};
    return {options_.max_loop_steps,
            [this, &program, next = std::move(observer)](ValueId value, const DeviceSet& active,
                                                         Lanes& lanes) -> absl::Status {
              RETURN_IF_ERROR(ChangeFloats(program.type(value), active, lanes,
                                           [](double x) { return x == 0 ? 0.0 : x; }));
              return next ? next(value, active, lanes) : absl::OkStatus();
            }};
  }

  // Sets the verdict's difference if the result is wrong, and is Inconclusive() if that is unknown.
  absl::Status CompareResult(int index, const Lanes& tiles, Verdict& verdict) {
    const Tensor& whole = *expected_[index][0];
    const double scale = ScaleOf(whole, arguments_, budget_.pace());
    const double tolerance = ToleranceOf(whole.type.element);
    ASSIGN_OR_RETURN(const Comparison comparison,
                     CompareTiles(expected_[index], tiles, ShardingOf(plan_.results[index]),
                                  tolerance * scale, devices_, all_, budget_));
    verdict.elements_compared += comparison.elements;
    verdict.tolerance = std::max(verdict.tolerance, tolerance);
    const std::optional<double> largest = tolerance > 0 && whole.size() > 0
                                              ? LargestFinite(whole, budget_.pace())
                                              : std::optional(0.0);
    if (comparison.first.has_value()) {
      ASSIGN_OR_RETURN(const double noise, Noise(index));
      if (noise == 0 || comparison.largest_distance > kNoiseMargin * noise) {
        verdict.difference = comparison.first;
        verdict.difference->result = index;
      } else if (noise > kMostNoise * std::max(1.0, largest.value_or(0))) {
        return Doubt(index, "ILL_CONDITIONED", "changes with the order of the program's sums");
      }
    } else if (scale > 0) {
      verdict.largest_error = std::max(verdict.largest_error, comparison.largest_distance / scale);
    }
    return largest.has_value() ? absl::OkStatus()
                               : Doubt(index, "NO_FINITE_VALUE", "has no finite value");
  }

  absl::Status Doubt(int result, std::string_view code, std::string_view cause) const {
    return At(ResultPlace(result), Inconclusive(code, absl::StrCat("result ", result, " ", cause),
                                                "give the arguments ranges that suit the program"));
  }

  // How far a result moves when every op rounds differently. A sum that should cancel to zero is
  // all noise, and no share of its own size allows for that.
  absl::StatusOr<double> Noise(int result) {
    if (jittered_.empty()) {
      const auto jitter = [&](ValueId value, const DeviceSet& active, Lanes& lanes) {
        const auto salt = static_cast<uint64_t>(value.index());
        return ChangeFloats(original_.type(value), active, lanes,
                            [&](double x) { return Jittered(x, salt); });
      };
      absl::StatusOr<Values> run = RunWhole(original_, jitter);
      if (!run.ok() && !IsAboutTheRun(run.status())) return run.status();
      jittered_ = std::move(run).value_or(expected_);
    }
    const Tensor& exact = *expected_[result][0];
    const Tensor& moved = *jittered_[result][0];
    double noise = 0;
    for (const int64_t i : budget_.pace().Upto(std::min(exact.size(), moved.size()))) {
      noise = std::max(noise, Distance(exact[i], moved[i], exact.type.element));
    }
    return noise;
  }

  absl::Status ChangeFloats(const Type& type, const DeviceSet& active, Lanes& lanes,
                            absl::FunctionRef<double(double)> change) {
    if (!IsInexact(type.element)) return absl::OkStatus();
    TensorPtr last;  // Neighbours that shared a tensor go on sharing.
    TensorPtr last_changed;
    for (const int device : active) {
      if (lanes[device] != last) {
        last = lanes[device];
        RETURN_IF_ERROR(budget_.Turn());
        ASSIGN_OR_RETURN(Tensor tensor, CopyOf(*last, budget_.pace()));
        for (const int64_t i : budget_.pace().Upto(tensor.size())) {
          tensor[i] = Scalar::Complex({change(tensor[i].real()), change(tensor[i].imag())});
        }
        last_changed = budget_.Keep(std::move(tensor));
      }
      lanes[device] = last_changed;
    }
    return budget_.pace().status();
  }

  // Completes the verdict of a mismatch. It stands even if the op at fault cannot be found.
  absl::Status Explain(Verdict& verdict) {
    Difference& difference = *verdict.difference;
    Place place = ResultPlace(difference.result);
    absl::StatusOr<std::optional<WrongTile>> search = FindFirstWrongTile();
    if (!search.ok() &&
        (!IsAboutTheRun(search.status()) || ToDiagnostic(search.status()).code == kUnevenSize)) {
      verdict.difference.reset();
      return std::move(search).status();
    }
    if (search.ok() && search->has_value()) {
      if ((*search)->is_left_open) {
        verdict.difference.reset();
        return DoubtReducer((*search)->global);
      }
      (*search)->difference.result = difference.result;
      difference = (*search)->difference;
      Blame((*search)->global, difference, place);
    }
    verdict.outcome = Outcome::kMismatch;
    verdict.reason = WrongPlan(Describe(difference), place);
    return absl::OkStatus();
  }

  // For a plan whose results are right.
  absl::Status CheckEveryTile(Verdict& verdict) {
    ASSIGN_OR_RETURN(std::optional<WrongTile> wrong, FindFirstWrongTile());
    if (wrong.has_value() && wrong->is_left_open) return DoubtReducer(wrong->global);
    verdict.outcome = wrong.has_value() ? Outcome::kMismatch : Outcome::kPassed;
    if (!wrong.has_value()) return absl::OkStatus();
    Place place;
    Blame(wrong->global, wrong->difference, place);
    verdict.reason =
        WrongPlan(absl::StrCat("the results are right, but a tile of `", wrong->difference.op,
                               "` is not: ", DescribeElement(wrong->difference)),
                  place);
    return absl::OkStatus();
  }

  // Records every value of the source, then runs the plan again and checks each claim as it comes.
  absl::StatusOr<std::optional<WrongTile>> FindFirstWrongTile() {
    const Program& source = *plan_.source;
    IdVector<ValueId, Values> history(source.value_ids().size());
    const IdVector<ValueId, char> undefined = PartlyUndefined(source);
    const auto record = [&](ValueId value, const DeviceSet&, Lanes& lanes) {
      if (undefined[value] == 0) history[value].push_back(lanes);
      return absl::OkStatus();
    };
    RETURN_IF_ERROR(RunWhole(source, record).status());

    IdVector<ValueId, int64_t> runs(plan_.program.value_ids().size());
    std::optional<WrongTile> wrong;
    const auto check = [&](ValueId value, const DeviceSet& active, Lanes& lanes) -> absl::Status {
      const int64_t run = runs[value]++;
      for (const TileId id : simulator_.claims(value)) {
        const ValueId global = plan_.tiles[id].global;
        // The nth run of the local value matches the nth of the global one if both stand in the
        // same loops and branches. Otherwise they are compared only if the global one ran once, and
        // the local one is not from further out in a loop, where its other runs may be of others.
        const int64_t count = std::ssize(history[global]);
        const int depth = ControlDepth(plan_.program, value);
        const int global_depth = ControlDepth(source, global);
        const bool aligned = depth == global_depth;
        const bool matches =
            aligned ? run < count : count == 1 && (depth == 0 || depth > global_depth);
        if (wrong.has_value() || !matches) continue;
        ASSIGN_OR_RETURN(wrong, CheckClaim(id, history[global][aligned ? run : 0], lanes, active));
      }
      return absl::OkStatus();
    };
    const absl::Status status = RunPlan(check).status();
    if (!wrong.has_value()) RETURN_IF_ERROR(status);
    if (wrong.has_value()) wrong->is_left_open = IsLeftOpen(wrong->global, history);
    return wrong;
  }

  // `history` has each run of each value of the source. Only the initial values of the first run on
  // the first device are looked at.
  bool IsLeftOpen(ValueId global, const IdVector<ValueId, Values>& history) const {
    const OpId maker = plan_.source->value(global).op;
    if (!maker.valid() || plan_.source->op(maker).kind() != OpKind::kReduce) return false;
    const OpView reduce = plan_.source->op(maker);
    std::vector<Scalar> initial;
    for (const ValueId value : reduce.operands().last(reduce.result_count())) {
      if (history[value].empty() || history[value][0][0] == nullptr) return false;
      initial.push_back((*history[value][0][0])[0]);
    }
    return DependsOnGrouping(reduce, initial);
  }

  absl::Status DoubtReducer(ValueId global) const {
    return At(
        plan_.source->op(plan_.source->value(global).op).place(),
        Inconclusive("ILL_CONDITIONED",
                     "the result of this reduction depends on how its elements are grouped",
                     "give it an associative reducer, and initial values that change nothing"));
  }

  // An intermediate value may be nothing but rounding noise, so a small absolute error is allowed.
  absl::StatusOr<std::optional<WrongTile>> CheckClaim(TileId id, const Lanes& wholes,
                                                      const Lanes& tiles, const DeviceSet& active) {
    constexpr double kLeastAllowed = 1e-12;
    if (wholes[active.front()] == nullptr) return std::nullopt;
    const ValueId global = plan_.tiles[id].global;
    const Tensor& whole = *wholes[active.front()];
    for (int d = 0; d < whole.rank(); ++d) {
      if (plan_.source->type(global).dims[d] != kDynamic) continue;
      RETURN_IF_ERROR(CheckDivides(whole, d, CountAlong(ShardingOf(id).dim(d))));
    }
    const double allowed =
        std::max(ToleranceOf(whole.type.element) * ScaleOf(whole, arguments_, budget_.pace()),
                 kLeastAllowed);
    ASSIGN_OR_RETURN(const Comparison comparison, CompareTiles(wholes, tiles, ShardingOf(id),
                                                               allowed, devices_, active, budget_));
    if (!comparison.first.has_value()) return std::nullopt;
    return WrongTile{global, *comparison.first};
  }

  // A region's argument is put down to the op that holds the region.
  void Blame(ValueId id, Difference& difference, Place& place) const {
    const Value& value = plan_.source->value(id);
    const OpId op = value.op.valid() ? value.op : plan_.source->region(value.region).parent;
    difference.value = value.name;
    difference.op = op.valid() ? OpName(plan_.source->op(op)) : "func.func";
    if (op.valid()) place = plan_.source->op(op).place();
  }

  // Counts the loops and branches around a value.
  static int ControlDepth(const Program& program, ValueId value) {
    int depth = 0;
    for (OpId op = program.region(program.value(value).region).parent; op.valid();
         op = program.region(program.op(op).parent()).parent) {
      if (program.op(op).kind() != OpKind::kManualComputation) ++depth;
    }
    return depth;
  }

  Place ResultPlace(int result) const {
    const std::vector<Port>& ports = original_.interface().results;
    return result < std::ssize(ports) ? PlaceOf(ports[result].location) : Place();
  }

  const Sharding& ShardingOf(TileId id) const { return simulator_.ShardingOf(id); }

  const Program& original_;
  const DeviceProgram& plan_;
  const VerifyOptions& options_;
  const Devices& devices_;
  const DeviceSet all_;
  Budget& budget_;
  const Simulator simulator_;
  Zeros zeros_;
  Values arguments_;
  Values expected_;
  Values jittered_;
};

bool HasPendingFloatSum(const DeviceProgram& plan) {
  return std::ranges::any_of(plan.tiles, [&](const Tile& tile) {
    const Sharding& sharding = plan.program.tables()[tile.sharding];
    return !sharding.unreduced().empty() && sharding.combiner() == Combiner::kSum &&
           IsInexact(plan.program.type(tile.local).element);
  });
}

// Splitting a sum can change the sign of a zero: -(a - a) is -0, but -a + a is +0. So a mismatch
// becomes inconclusive if that is all there is to it.
absl::Status DoubtSignsOfZeros(Verifier unsigned_verifier, Verdict& verdict) {
  Verdict second;
  const absl::Status status = unsigned_verifier.Run(second);
  if (!status.ok()) return IsAboutTheRun(status) ? absl::OkStatus() : status;
  if (second.outcome != Outcome::kPassed) return absl::OkStatus();
  verdict.outcome = Outcome::kInconclusive;
  verdict.difference.reset();
  return At(verdict.reason.place, Inconclusive("ILL_CONDITIONED",
                                               "a value depends on the sign of a zero, which "
                                               "changes with the order of the program's sums",
                                               "give the arguments ranges that suit the program"));
}

}  // namespace

absl::StatusOr<Verdict> Verify(const Program& original, const DeviceProgram& plan,
                               const VerifyOptions& options, Context& context) {
  RETURN_IF_ERROR(CheckOptions(original, options));
  const Devices devices(original.meshes(), original.tables().mesh_copies());
  ASSIGN_OR_RETURN(const int64_t work, Admit(original, plan, devices, context.limits()));
  Budget budget(context, work);
  Verdict verdict{.devices = devices.count()};
  const auto verifier = [&](Zeros zeros) {
    return Verifier(original, plan, options, devices, budget, zeros);
  };
  absl::Status status = verifier(Zeros::kSigned).Run(verdict);
  if (status.ok() && verdict.outcome == Outcome::kMismatch && HasPendingFloatSum(plan)) {
    status = DoubtSignsOfZeros(verifier(Zeros::kUnsigned), verdict);
  }
  RETURN_IF_ERROR(budget.pace().status());  // What it cut short is garbage.
  if (status.ok()) return verdict;
  if (!IsAboutTheRun(status)) return status;
  verdict.reason = ToDiagnostic(status);
  return verdict;
}

}  // namespace shardc
