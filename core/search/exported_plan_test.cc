// The export of whole plans whose form differs from the usual one. tests/e2e/test_export_runs.py
// runs such plans.
#include <string>
#include <string_view>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "core/base/status_macros.h"
#include "core/formats/export/stablehlo.h"
#include "core/formats/read.h"
#include "core/ops/table.h"
#include "core/ops/types/validate.h"
#include "core/search/partition.h"
#include "gtest/gtest.h"

namespace shardc {
namespace {

// The names of the ops outside manual computations, and of the collectives inside them.
std::string Skeleton(const Program& program, const Region& region, bool manual = false) {
  std::string text;
  for (const OpId id : region.ops) {
    const OpView op = program.op(id);
    const bool enters = op.kind() == OpKind::kManualComputation;
    const bool shown =
        !manual || Has(op, Trait::kCommunicates | Trait::kOpaque) || op.kind() == OpKind::kCase;
    if (!shown) continue;
    const std::string_view name = enters ? "manual" : OpName(op).substr(OpName(op).find('.') + 1);
    absl::StrAppend(&text, text.empty() ? "" : " ", name);
    if (!Has(op, Trait::kPartitionedRegions)) continue;
    for (const RegionId inner : op.regions())
      absl::StrAppend(&text, "{", Skeleton(program, program.region(inner), manual || enters), "}");
  }
  return text;
}

// That of the export, as it reads back. In `module`, $T is a matrix and S([...])S a sharding.
absl::StatusOr<std::string> Exported(std::string_view module) {
  const std::string text =
      absl::StrReplaceAll(module, {{"$T", "tensor<8x8xf32>"},
                                   {"S([", "{sdy.sharding = #sdy.sharding<@mesh, ["},
                                   {"])S", "]>}"}});
  Context context;
  ASSIGN_OR_RETURN(const Program program, ReadText(text, context));
  RETURN_IF_ERROR(Validate(program, context));
  ASSIGN_OR_RETURN(const Propagation propagation, Propagate(program, context));
  ASSIGN_OR_RETURN(const CostedPlan plan, Partition(program, propagation, {}, context));
  ASSIGN_OR_RETURN(const std::string exported, ExportStableHlo(plan.device, context));
  ASSIGN_OR_RETURN(const Program again, ReadText(exported, context));
  RETURN_IF_ERROR(Validate(again, context));
  return Skeleton(again, again.main());
}

std::string OrError(const absl::StatusOr<std::string>& skeleton) {
  return skeleton.value_or(skeleton.status().ToString());
}

TEST(ExportedPlan, HasALoopOutsideWithTheOpThatOnlyXlaPartitions) {
  EXPECT_EQ(OrError(Exported(R"(sdy.mesh @mesh = <["x"=4]>
    func.func @main(%a: $T S([{"x"}, {}])S, %go: tensor<i1>) -> ($T S([{}, {}])S) {
      %r = stablehlo.while(%x = %a) : $T cond { stablehlo.return %go : tensor<i1> } do {
        %y = stablehlo.tanh %x : $T
        %z = stablehlo.custom_call @CustomSPMDPartitioning(%y)
            {sdy.sharding_rule = #sdy.op_sharding_rule<([i, j])->([i, j]) {i=8, j=8}, custom>} : ($T) -> $T
        %sum = stablehlo.add %y, %z : $T
        stablehlo.return %sum : $T
      }
      return %r : $T
    })")),
            "while{}{manual{} custom_call manual{}} manual{all_gather}");
}

TEST(ExportedPlan, LeavesToXlaTheSumOfSuchAnOp) {
  EXPECT_EQ(OrError(Exported(R"(sdy.mesh @mesh = <["x"=4]>
    func.func @main(%a: $T S([{}, {"x"}])S, %b: $T S([{"x"}, {}])S) -> ($T S([{}, {}])S) {
      %r = stablehlo.custom_call @CustomSPMDPartitioning(%a, %b)
          {sdy.sharding_rule = #sdy.op_sharding_rule<([i, k], [k, j])->([i, j]) {i=8, j=8, k=8} reduction={k}, custom>}
          : ($T, $T) -> $T
      return %r : $T
    })")),
            "custom_call manual{}");
}

TEST(ExportedPlan, RunsACallbackOnOneDeviceAndSharesItsResult) {
  EXPECT_EQ(OrError(Exported(R"(module attributes {mhlo.num_partitions = 4 : i32} {
    sdy.mesh @one = <[], device_ids=[2]>
    func.func @main(%t: !stablehlo.token, %a: $T) -> (!stablehlo.token, $T) {
      %r:2 = stablehlo.custom_call @xla_ffi_python_cpu_callback(%t, %a) {has_side_effect = true,
          sdy.sharding = #sdy.sharding_per_value<[<@one, []>, <@one, []>]>}
          : (!stablehlo.token, $T) -> (!stablehlo.token, $T)
      return %r#0, %r#1 : !stablehlo.token, $T
    }})")),
            "manual{case{custom_call}{} all_reduce}");
}

TEST(ExportedPlan, HasNoManualComputationOnOneDevice) {
  EXPECT_EQ(OrError(Exported(
                "func.func @main(%a: $T) -> $T { %r = stablehlo.tanh %a : $T return %r : $T }")),
            "tanh");
}

}  // namespace
}  // namespace shardc
