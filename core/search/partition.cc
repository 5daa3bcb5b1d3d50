#include "core/search/partition.h"

#include <algorithm>
#include <cstdint>
#include <limits>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "core/base/allowances.h"
#include "core/base/status_macros.h"
#include "core/explain/warn/fallbacks.h"
#include "core/explain/warn/host.h"
#include "core/lower/lower.h"
#include "core/ops/rules/rules.h"
#include "core/plan/plan.h"
#include "core/plan/restructure/restructure.h"
#include "core/plan/simplify/simplify.h"

namespace shardc {
namespace {

constexpr double kHighestMemoryPrice = 16;
// The elements that are worth computing to receive one byte less. The masks and copies around a
// permute count as elements, and the work of a larger collective in its place does not.
constexpr double kElementsPerByte = 4;
// A program is not planned in every way to fit the chip if it needs so many times the chip's memory
// even at the highest price.
constexpr double kHopelessExcess = 1.5;
// Another plan may hold other values at its peak. Their bytes are taken to be at least this share.
constexpr double kLeastShareOfLiveValues = 0.7;

// The usual plan, and then those that give up more and more bytes for memory.
std::vector<PlanOptions> Attempts(const PartitionOptions& options) {
  std::vector<PlanOptions> attempts = {{.search = options.search}};
  if (options.search) attempts.push_back({.memory_price = 0.02});
  attempts.push_back({.search = options.search, .share_gathers = false});
  if (!options.search) return attempts;
  for (const double price : {0.1, 0.5, 2.0, kHighestMemoryPrice}) {
    attempts.push_back({.share_gathers = false, .memory_price = price});
  }
  attempts.push_back({.search = false, .share_gathers = false});
  return attempts;
}

// Empty tensors are never moved, so a dynamic size of theirs would stay that of a tile.
absl::Status CheckEmptyTensors(const Program& program, const Propagation& propagation) {
  for (const ValueId value : program.value_ids()) {
    if (program.tables().IsStatic(program.type_id(value))) continue;
    const Type& type = program.type(value);
    if (type.ElementCount() > 0 || program.tables()[propagation.values[value]].IsReplicated())
      continue;
    return Unsupported(
        "EMPTY_DYNAMIC_TENSOR",
        absl::StrCat("the empty tensor ", FormatType(type), " has a dynamic size and is split"),
        "bind its size, or replicate it");
  }
  return absl::OkStatus();
}

// Whether the plan of another form buys its bytes cheaply enough, beside the plan of the program as
// it is written. `even_share` is of the program's flops.
bool WithinAllowances(const Totals& other, const Totals& as_written, double even_share) {
  const auto number = [](const Figure& figure) { return static_cast<double>(figure.value); };
  const double saved = std::max(number(as_written.bytes) - number(other.bytes), 0.0);
  return number(other.flops) <=
             std::max(number(as_written.flops), (1 + kFlopAllowance) * even_share) &&
         number(other.elements) <=
             (1 + kElementAllowance) * number(as_written.elements) + kElementsPerByte * saved &&
         number(other.peak_memory_bytes) <=
             (1 + kMemoryAllowance) * number(as_written.peak_memory_bytes);
}

// The memory that any plan with these arguments can be expected to need: that of the values which
// this plan holds at its peak, if each were split over all devices. A value that is resharded is
// left out, as another plan might fuse it away.
double LeastPeakBytes(const DeviceProgram& device, const timeline::Timeline& timeline) {
  const Program& source = *device.source;
  IdVector<ValueId, ValueId> globals(device.program.value_ids().size());
  IdVector<ValueId, int32_t> tile_counts(source.value_ids().size());
  for (const Tile& tile : device.tiles) {
    if (!globals[tile.local].valid()) globals[tile.local] = tile.global;
    ++tile_counts[tile.global];
  }
  const auto devices = static_cast<double>(DeviceCount(source.meshes()));
  double least = 0;
  for (const timeline::Buffer& buffer : timeline.live_at_peak) {
    const auto bytes = static_cast<double>(buffer.bytes);
    const ValueId global = buffer.value.valid() ? globals[buffer.value] : ValueId();
    if (buffer.role == timeline::Role::kArgument) {
      least += bytes;
    } else if (global.valid() && std::exchange(tile_counts[global], 0) == 1) {
      least += kLeastShareOfLiveValues *
               std::min(bytes, static_cast<double>(source.type(global).Bytes()) / devices);
    }
  }
  return least;
}

// What plans are compared by.
struct Figures {
  Totals totals;
  double seconds = 0;
};

// A plan that has been lowered and estimated.
struct Measured {
  bool Covers(const Plan& other) const {
    return plan.HasSameLayouts(other) && (plan.takes_shortcuts() == other.takes_shortcuts() ||
                                          (plan.takes_shortcuts() && !has_permutes));
  }

  Plan plan;
  Figures figures;
  bool has_permutes = false;  // Without any, it took no shortcut.
};

// One way to write the program, with the layouts of its ops.
struct Form {
  Form(Simplified program, const PartitionOptions& options, Context& context)
      : simplified(std::make_shared<const Simplified>(std::move(program))),
        choices(*simplified->program, PurposeOf(options), Pace(context)),
        planner(*simplified, choices) {}

  std::shared_ptr<const Simplified> simplified;
  Choices choices;
  Planner planner;
  std::vector<Measured> measured;
};

class Partitioner {
 public:
  // `machine` may be null.
  Partitioner(Simplified simplified, const PartitionOptions& options,
              const hardware::Machine* machine, Context& context)
      : as_written_(std::make_shared<Form>(std::move(simplified), options, context)),
        options_(options),
        machine_(machine),
        context_(context),
        resharder_(as_written_->simplified->program->tables(), context) {}

  absl::StatusOr<CostedPlan> Run() {
    ASSIGN_OR_RETURN(Candidate best, FewestBytes());
    if (ForTime() && !FitsChip(best)) RETURN_IF_ERROR(FitChip(best));
    if (options_.search) RETURN_IF_ERROR(TryOtherForms(best));
    if (!WithinLimit(best)) return NothingFits(options_.memory_limit_bytes, smallest_peak_);
    if (options_.search) RETURN_IF_ERROR(Explore(best));
    if (ForTime() && options_.search) RETURN_IF_ERROR(SpeedUp(best));
    // First, so that where nothing was compared only one per-device program is held at a time.
    RETURN_IF_ERROR(ShowUnsearched(best));
    if (!best.lowered.has_value()) {
      ASSIGN_OR_RETURN(best.lowered, Lowered(*best.form, best.plan, options_.memory_limit_bytes));
    }
    CostedPlan plan = *std::move(best.lowered);
    AddReasons(plan.device);
    RETURN_IF_ERROR(DescribeTransfers(plan.device, plan.estimate.schedule, context_));
    WarnOfFallbacks(*best.form->simplified, best.plan, best.form->choices, context_);
    if (machine_ != nullptr) {
      WarnOfUnknownHostTime(plan.device.program, plan.estimate.timeline.host, machine_->hardware(),
                            context_);
    }
    return plan;
  }

 private:
  struct Candidate {
    int64_t peak_bytes() const { return figures.totals.peak_memory_bytes.value; }
    double seconds() const { return figures.seconds; }
    const Totals& totals() const { return figures.totals; }

    std::shared_ptr<Form> form;
    PlanOptions options;
    Plan plan;
    bool has_figures = false;
    Figures figures;
    std::optional<CostedPlan> lowered;  // Absent if any figures are those of an equal plan.
  };

  bool ForTime() const { return options_.ForTime(); }
  bool OnlyBytes() const { return machine_ == nullptr && options_.memory_limit_bytes == 0; }
  bool WithinLimit(const Candidate& candidate) const {
    return options_.memory_limit_bytes == 0 ||
           candidate.peak_bytes() <= options_.memory_limit_bytes;
  }
  bool FitsChip(const Candidate& candidate) const {
    return candidate.peak_bytes() <= machine_->hardware().UsableMemoryBytes();
  }

  absl::StatusOr<Candidate> Make(const std::shared_ptr<Form>& form, const PlanOptions& attempt) {
    ASSIGN_OR_RETURN(Plan plan, form->planner.Make(attempt, resharder_, context_));
    return Measure({.form = form, .options = attempt, .plan = std::move(plan)});
  }

  absl::StatusOr<Candidate> Measure(Candidate candidate) {
    if (std::exchange(candidate.has_figures, true)) return candidate;
    Form& form = *candidate.form;
    for (const Measured& known : form.measured) {
      if (!known.Covers(candidate.plan)) continue;
      candidate.figures = known.figures;
      return candidate;
    }
    ASSIGN_OR_RETURN(candidate.lowered, Lowered(form, candidate.plan, options_.memory_limit_bytes));
    const auto& [schedule, timeline] = candidate.lowered->estimate;
    candidate.figures = {schedule.totals, timeline.durations.step()};
    smallest_peak_ = std::min(smallest_peak_, candidate.peak_bytes());
    const bool has_permutes =
        std::ranges::count(schedule.transfers, TransferKind::kPermute, &Transfer::kind) > 0;
    form.measured.push_back({candidate.plan, candidate.figures, has_permutes});
    return candidate;
  }

  absl::StatusOr<CostedPlan> Lowered(Form& form, const Plan& plan, int64_t memory_limit_bytes) {
    ASSIGN_OR_RETURN(DeviceProgram device, LowerWithoutReasons(*form.simplified, plan, form.choices,
                                                               resharder_, context_));
    // An interrupted resharder settles for dear plans, which must not be returned.
    RETURN_IF_ERROR(context_.Poll());
    ASSIGN_OR_RETURN(Estimate estimate,
                     MeasureCosts(device, machine_, memory_limit_bytes, context_));
    return CostedPlan{form.simplified, std::move(device),
                      machine_ == nullptr ? std::nullopt : std::optional(*machine_),
                      std::move(estimate)};
  }

  // If no plan is within the limit, it gives the first, as another form may be. Where only bytes
  // count, that of a large program has no figures until it is compared with another.
  absl::StatusOr<Candidate> FewestBytes() {
    if (OnlyBytes()) {
      const PlanOptions usual{.search = options_.search};
      ASSIGN_OR_RETURN(Plan plan, as_written_->planner.Make(usual, resharder_, context_));
      const bool can_wait = plan.cost() > 0 && !plan.can_explore();
      Candidate candidate{.form = as_written_, .options = usual, .plan = std::move(plan)};
      if (can_wait) return candidate;
      return Measure(std::move(candidate));
    }
    std::optional<Candidate> first;
    for (const PlanOptions& attempt : Attempts(options_)) {
      ASSIGN_OR_RETURN(Candidate candidate, Make(as_written_, attempt));
      if (WithinLimit(candidate)) return candidate;
      if (!first) first = std::move(candidate);
    }
    return *std::move(first);
  }

  // Takes the first plan that fits, and leaves `best` as it is if none does.
  absl::Status FitChip(Candidate& best) {
    ASSIGN_OR_RETURN(const bool hopeless, IsHopeless(best));
    if (hopeless) return absl::OkStatus();
    const std::vector<PlanOptions> attempts = Attempts(options_);
    for (const PlanOptions& attempt : absl::MakeSpan(attempts).subspan(1)) {
      ASSIGN_OR_RETURN(Candidate candidate, Make(as_written_, attempt));
      if (!FitsChip(candidate)) continue;
      best = std::move(candidate);
      break;
    }
    return absl::OkStatus();
  }

  absl::StatusOr<bool> IsHopeless(const Candidate& usual) {
    const auto capacity = static_cast<double>(machine_->hardware().UsableMemoryBytes());
    const auto is_far = [&](const Candidate& candidate) {
      return static_cast<double>(candidate.peak_bytes()) > kHopelessExcess * capacity;
    };
    if (usual.lowered.has_value() &&
        LeastPeakBytes(usual.lowered->device, usual.lowered->estimate.timeline) > capacity) {
      return true;
    }
    if (!is_far(usual)) return false;
    ASSIGN_OR_RETURN(const Candidate lean,
                     Make(as_written_, {.search = options_.search,
                                        .share_gathers = false,
                                        .memory_price = kHighestMemoryPrice}));
    return is_far(lean);
  }

  absl::Status TryOtherForms(Candidate& best) {
    if (best.has_figures && best.totals().bytes.value == 0) return absl::OkStatus();
    std::optional<Totals> as_written;
    const double even_share = best.plan.least_flops();
    const auto attempt = [&](Simplified other) -> absl::Status {
      if (!as_written.has_value()) {
        ASSIGN_OR_RETURN(best, Measure(std::move(best)));
        as_written = best.totals();
      }
      ASSIGN_OR_RETURN(
          Candidate candidate,
          Make(std::make_shared<Form>(std::move(other), options_, context_), best.options));
      if (WithinAllowances(candidate.totals(), *as_written, even_share) &&
          IsBetter(candidate, best))
        best = std::move(candidate);
      return absl::OkStatus();
    };
    ASSIGN_OR_RETURN(std::optional<Simplified> reordered,
                     WithFoldsReordered(*as_written_->simplified, context_));
    if (reordered) RETURN_IF_ERROR(attempt(*std::move(reordered)));
    const std::shared_ptr<const Simplified> parent = best.form->simplified;
    return ForEachFormOfShifts(*parent, context_, attempt);
  }

  // The search only estimates bytes, so the plan that it finds must prove better when lowered.
  absl::Status Explore(Candidate& best) {
    const bool usual = best.options.share_gathers && best.options.memory_price == 0;
    if (!usual || !best.plan.can_explore() || best.totals().bytes.value == 0)
      return absl::OkStatus();
    ASSIGN_OR_RETURN(Plan plan, best.form->planner.Make({.start = &best.plan, .explore = true},
                                                        resharder_, context_));
    if (plan.saving() < best.plan.saving() + 0.5 && plan.flops() >= best.plan.flops())
      return absl::OkStatus();
    ASSIGN_OR_RETURN(
        Candidate other,
        Measure({.form = best.form, .options = best.options, .plan = std::move(plan)}));
    const Totals& now = other.totals();
    const Totals& before = best.totals();
    // Another form may have used up the allowances of the program as written.
    const bool more_work =
        now.flops.value > before.flops.value || now.elements.value > before.elements.value;
    if (more_work && best.form != as_written_) return absl::OkStatus();
    const bool shares_work = !ForTime() && WithinLimit(other) &&
                             now.bytes.value == before.bytes.value &&
                             now.flops.value < before.flops.value;
    if (shares_work || IsBetter(other, best)) best = std::move(other);
    return absl::OkStatus();
  }

  bool IsBetter(const Candidate& a, const Candidate& b) const {
    if (!WithinLimit(a) || !WithinLimit(b)) return WithinLimit(a);
    if (!ForTime()) return a.totals().bytes.value < b.totals().bytes.value;
    return FitsChip(a) == FitsChip(b) ? a.seconds() < b.seconds() : FitsChip(a);
  }

  // The search knows nothing of overlap, so a plan of it is kept only if its timeline is shorter.
  // It starts once from the plan with the fewest bytes and once from the baseline, as each has
  // local optima that the other avoids.
  absl::Status SpeedUp(Candidate& best) {
    TimePrices times(*machine_, best.form->simplified->program->tables(), best.form->choices,
                     resharder_);
    for (const bool from_best : {true, false}) {
      PlanOptions attempt = best.options;
      attempt.search = true;
      attempt.times = &times;
      attempt.start = from_best ? &best.plan : nullptr;
      ASSIGN_OR_RETURN(Candidate candidate, Make(best.form, attempt));
      if (IsBetter(candidate, best)) best = std::move(candidate);
    }
    return absl::OkStatus();
  }

  // Where only bytes count, the search knows what it saved. Time and memory need the lowered plan,
  // which costs little beside the several searches that they take.
  absl::Status ShowUnsearched(const Candidate& best) {
    const double bytes =
        best.has_figures ? static_cast<double>(best.totals().bytes.value) : best.plan.cost();
    // The search's figure is an estimate, so the margin is wide.
    const bool saved_much =
        best.form != as_written_ || best.plan.saving() > kLargeChangeBySearch / 2 * bytes;
    if (!options_.take_unsearched || !options_.search || (OnlyBytes() && !saved_much))
      return absl::OkStatus();
    ASSIGN_OR_RETURN(const Plan start,
                     as_written_->planner.Make({.search = false}, resharder_, context_));
    if (start == best.plan && options_.memory_limit_bytes == 0) return absl::OkStatus();
    ASSIGN_OR_RETURN(CostedPlan plan, Lowered(*as_written_, start, /*memory_limit_bytes=*/0));
    options_.take_unsearched(std::move(plan));
    return absl::OkStatus();
  }

  const std::shared_ptr<Form> as_written_;
  const PartitionOptions& options_;
  const hardware::Machine* const machine_;
  Context& context_;
  Resharder resharder_;
  int64_t smallest_peak_ = std::numeric_limits<int64_t>::max();  // Of all plans so far.
};

}  // namespace

absl::Status CheckWrittenRules(const Program& program) {
  for (const OpId id : program.op_ids()) {
    const OpView op = program.op(id);
    const bool takes_rule = op.kind() == OpKind::kCustomCall || op.kind() == OpKind::kUnknown;
    if (takes_rule && op.attributes().Has(kWrittenRule))
      RETURN_IF_ERROR(At(op.place(), ParseWrittenRule(op).status()));
  }
  return absl::OkStatus();
}

absl::StatusOr<std::optional<hardware::Machine>> MachineFor(const Program& program,
                                                            const PartitionOptions& options) {
  if (!options.hardware.has_value()) return std::nullopt;
  return hardware::Machine::Create(*options.hardware, program.meshes(),
                                   program.tables().mesh_copies());
}

RuleSet::Purpose PurposeOf(const PartitionOptions& options) {
  return options.keep_special_values ? RuleSet::Purpose::kKeepingSpecialValues
                                     : RuleSet::Purpose::kPartitioning;
}

absl::Status NothingFits(int64_t limit_bytes, int64_t smallest_peak_bytes) {
  return OverLimit(
      "MEMORY_LIMIT",
      absl::StrCat("no plan was found within ", limit_bytes,
                   " bytes per device: the smallest peak was ", smallest_peak_bytes, " bytes"),
      "raise --memory-limit, split the arguments further, or use more devices");
}

absl::StatusOr<CostedPlan> Partition(const Program& program, const Propagation& propagation,
                                     const PartitionOptions& options, Context& context) {
  RETURN_IF_ERROR(CheckWrittenRules(program));
  RETURN_IF_ERROR(CheckEmptyTensors(program, propagation));
  ASSIGN_OR_RETURN(const std::optional<hardware::Machine> machine, MachineFor(program, options));
  ASSIGN_OR_RETURN(Simplified simplified, Simplify(program, propagation, context));
  return Partitioner(std::move(simplified), options, machine.has_value() ? &*machine : nullptr,
                     context)
      .Run();
}

}  // namespace shardc
