// What must hold of the explanation of any program. tests/e2e/test_explain.py checks the answers.
#include <cstdint>
#include <string>
#include <vector>

#include "absl/algorithm/container.h"
#include "core/base/status_macros.h"
#include "core/explain/causes.h"
#include "core/explain/edits.h"
#include "core/explain/findings.h"
#include "core/explain/plan_facts.h"
#include "core/explain/values.h"
#include "core/formats/read.h"
#include "core/ir/spec.h"
#include "core/ops/types/validate.h"
#include "core/search/partition.h"
#include "gtest/gtest.h"
#include "tests/random/generator.h"

namespace shardc::explain {
namespace {

void CheckChain(const PlanFacts& facts, TensorRef ref, int32_t dim, AxisRef axis) {
  const Provenance& provenance = facts.provenance();
  const ArrivalId last = provenance.Find(ref, dim, axis);
  ASSERT_TRUE(last.valid()) << facts.sites().NameOf(ref);
  const Arrival& root = provenance[provenance[last].root];
  const AnnotationId annotation = facts.sites().AnnotationOf(root.ref);
  ASSERT_TRUE(annotation.valid()) << facts.sites().NameOf(ref);
  EXPECT_TRUE(Conflict(facts.tables()[annotation].dims[root.dim].axes, {root.axis}));
  EXPECT_EQ(root.axis.axis, axis.axis);
}

absl::Status CheckValues(const PlanFacts& facts, Context& context) {
  for (const ValueId value : facts.program().value_ids()) {
    const TensorRef ref{.value = value};
    ASSIGN_OR_RETURN(const auto explanations, ExplainValues(facts, {ref}, context));
    for (int32_t d = 0; d < std::ssize(explanations[0].dims); ++d) {
      const DimExplanation& dim = explanations[0].dims[d];
      EXPECT_NE(dim.axes.empty(), dim.text.empty());
      for (const AxisExplanation& axis : dim.axes) CheckChain(facts, ref, d, axis.axis);
    }
  }
  return absl::OkStatus();
}

void CheckSpecReadsBack(const PlanFacts& facts, const AnnotationEdit& edit) {
  const Annotation& annotation = facts.tables()[edit.annotation];
  const absl::StatusOr<Annotation> read =
      ParseSpec(edit.spec, facts.program().meshes(), annotation.mesh,
                static_cast<int>(annotation.dims.size()));
  ASSERT_EQ(read.status(), absl::OkStatus()) << edit.spec;
  EXPECT_TRUE(*read == annotation) << edit.spec;
}

absl::Status CheckCauses(const PlanFacts& facts, Context& context) {
  ASSIGN_OR_RETURN(const auto findings, CollectFindings(facts, context));
  std::vector<int32_t> transfers(findings.size());
  absl::c_iota(transfers, 0);
  ASSIGN_OR_RETURN(const auto causes, FindCauses(facts, findings, transfers, context));
  int64_t bytes = 0;
  for (const Cause& cause : causes) {
    bytes += cause.bytes.value;
    const Finding& finding = findings[cause.transfers[0]];
    if (finding.kind == CauseKind::kShift) {
      const OpKind kind = facts.source().op(finding.op).kind();
      EXPECT_TRUE(kind >= OpKind::kConcatenate && kind <= OpKind::kSplice) << cause.text;
    }
  }
  EXPECT_EQ(bytes, facts.schedule().totals.bytes.value);
  for (const AnnotationEdit& edit : ProposeEdits(facts, findings, causes, 8))
    CheckSpecReadsBack(facts, edit);
  for (const AnnotationEdit& edit : ProposeConstraints(facts, 8)) CheckSpecReadsBack(facts, edit);
  return absl::OkStatus();
}

absl::Status Check(const std::string& text, bool search) {
  Context context;
  ASSIGN_OR_RETURN(const Program program, ReadText(text, context));
  RETURN_IF_ERROR(Validate(program, context));
  ASSIGN_OR_RETURN(const Propagation propagation, Propagate(program, context));
  ASSIGN_OR_RETURN(const CostedPlan plan,
                   Partition(program, propagation, {.search = search}, context));
  ASSIGN_OR_RETURN(const auto facts, PlanFacts::Create(program, *plan.simplified, plan.device,
                                                       plan.estimate.schedule, context));
  EXPECT_TRUE(absl::c_equal(facts->provenance().propagation().values, propagation.values));
  EXPECT_EQ(facts->provenance().propagation().results, propagation.results);
  RETURN_IF_ERROR(CheckValues(*facts, context));
  return CheckCauses(*facts, context);
}

TEST(Explain, AccountsForEveryAxisAndByteOfRandomPrograms) {
  for (uint64_t seed = 0; seed < 400 && !HasFailure(); ++seed) {
    const std::string text = ProgramText(RandomRecipe(seed, Audience::kShardc), Audience::kShardc);
    SCOPED_TRACE(text);
    EXPECT_EQ(Check(text, /*search=*/seed % 4 != 0), absl::OkStatus()) << "seed " << seed;
  }
}

}  // namespace
}  // namespace shardc::explain
