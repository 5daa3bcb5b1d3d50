#include "tests/random/trial.h"

#include <algorithm>
#include <cmath>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "core/base/diagnostic.h"
#include "core/base/random.h"
#include "core/base/status_macros.h"
#include "core/check/check.h"
#include "core/check/verify/verify.h"
#include "core/formats/export/stablehlo.h"
#include "core/formats/read.h"
#include "core/ops/types/validate.h"
#include "core/propagate/propagate.h"
#include "core/search/partition.h"

namespace shardc {
namespace {

// "stage CODE: line 3: cause".
absl::Status In(std::string_view stage, const absl::Status& status) {
  if (status.ok()) return status;
  const Diagnostic error = ToDiagnostic(status);
  return {status.code(),
          absl::StrCat(stage, " ", error.code, ": line ", error.place.line, ": ", error.cause)};
}

template <typename T>
absl::StatusOr<T> In(std::string_view stage, absl::StatusOr<T> result) {
  if (result.ok()) return result;
  return In(stage, result.status());
}

absl::StatusOr<Verdict> VerifyStage(std::string_view stage, const Program& program,
                                    const DeviceProgram& plan, const VerifyOptions& options,
                                    Context& context) {
  ASSIGN_OR_RETURN(Verdict verdict, In(stage, Verify(program, plan, options, context)));
  if (verdict.outcome != Outcome::kMismatch) return verdict;
  const Diagnostic& reason = verdict.reason;
  return In(stage, At(reason.place, InvalidInput(reason.code, reason.cause, "")));
}

// Whether the exported module takes and gives just what the program does, on the same devices.
bool KeepsBoundary(const Program& program, const DeviceProgram& plan) {
  const auto plain = [&](TileId id) {
    const Sharding& sharding = program.tables()[plan.tiles[id].sharding];
    return sharding.unreduced().empty() &&
           sharding.Divides(plan.source->type(plan.tiles[id].global).dims);
  };
  return program.meshes().size() == 1 && std::ranges::all_of(plan.arguments, plain) &&
         std::ranges::all_of(plan.results, plain);
}

// The exported module is itself a program, so it can stand in for the original.
absl::Status CheckExport(const Program& program, const DeviceProgram& plan, Context& context) {
  const absl::StatusOr<std::string> text = ExportStableHlo(plan, context);
  if (absl::IsUnimplemented(text.status())) return absl::OkStatus();
  RETURN_IF_ERROR(In("export", text.status()));
  ASSIGN_OR_RETURN(const Program exported, In("export read", ReadText(*text, context)));
  RETURN_IF_ERROR(In("export validate", Validate(exported, context)));
  if (!KeepsBoundary(program, plan)) return absl::OkStatus();
  return VerifyStage("export verify", exported, plan, {}, context).status();
}

absl::StatusOr<Verdict> CompileAndVerify(std::string_view text,
                                         const std::optional<hardware::Hardware>& hardware) {
  Context context;
  ASSIGN_OR_RETURN(const Compiled compiled, CompileText(text, context, hardware));
  const auto& [program, plan] = compiled;
  RETURN_IF_ERROR(In("plan validate", Validate(plan.program, context)));
  ASSIGN_OR_RETURN(Verdict verdict,
                   VerifyStage("verify", *program, plan, {.check_every_tile = true}, context));
  RETURN_IF_ERROR(In("check", CheckLayouts(plan, context)));
  if (verdict.outcome == Outcome::kPassed) RETURN_IF_ERROR(CheckExport(*program, plan, context));
  return verdict;
}

}  // namespace

std::optional<hardware::Hardware> HardwareFor(std::string_view text) {
  Random random(text.rfind("return %"));
  if (random.Below(3) != 0) return std::nullopt;
  const std::vector<hardware::Hardware> profiles = hardware::Profiles();
  hardware::Hardware chosen = profiles[random.Below(std::ssize(profiles))];
  if (random.Below(3) == 0) return chosen;
  // Tensors are tiny here, so on real hardware only latency would count.
  const auto slowed = [&] { return std::pow(10.0, -2 - 5 * random.Fraction()); };
  chosen.flops_per_second *= slowed();
  chosen.memory_bytes_per_second *= slowed();
  chosen.fast_link.bytes_per_second *= slowed();
  chosen.network.bytes_per_second *= slowed();
  if (chosen.torus.dimensions == 0) chosen.domain_size = 2 << random.Below(3);
  return chosen;
}

absl::StatusOr<Compiled> CompileText(std::string_view text, Context& context,
                                     const std::optional<hardware::Hardware>& hardware) {
  ASSIGN_OR_RETURN(Program read, In("read", ReadText(text, context)));
  const auto program = std::make_shared<const Program>(std::move(read));
  RETURN_IF_ERROR(In("validate", Validate(*program, context)));
  ASSIGN_OR_RETURN(const Propagation propagation, In("propagate", Propagate(*program, context)));
  ASSIGN_OR_RETURN(CostedPlan plan, In("partition", Partition(*program, propagation,
                                                              {.hardware = hardware}, context)));
  return Compiled{program, std::move(plan.device)};
}

Trial RunTrial(std::string_view text, const std::optional<hardware::Hardware>& hardware) {
  const absl::StatusOr<Verdict> verdict = CompileAndVerify(text, hardware);
  if (!verdict.ok()) {
    const std::string message(verdict.status().message());
    return {true, message.substr(0, message.find(':')), message};
  }
  if (verdict->outcome == Outcome::kPassed) return {false, "passed", ""};
  return {false, "inconclusive " + verdict->reason.code, verdict->reason.cause};
}

}  // namespace shardc
