#include "core/api/checks.h"

#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "core/api/api.h"
#include "core/api/saved_plan.h"
#include "gmock/gmock.h"
#include "google/protobuf/text_format.h"
#include "gtest/gtest.h"

namespace shardc::api {
namespace {

using ::testing::ElementsAre;
using ::testing::IsEmpty;

template <typename Message>
Message Parse(std::string_view text) {
  Message message;
  EXPECT_TRUE(google::protobuf::TextFormat::ParseFromString(text, &message)) << text;
  return message;
}

// Takes a vector of 8 floats from two tiles to `spec`. Gathering it brings a device 16 bytes.
v1::CompileRequest Request(std::string_view spec, std::string_view more = "") {
  return Parse<v1::CompileRequest>(absl::StrCat(R"(
      program { meshes { spec: "x=2" } functions {
        arguments { name: "a" type: "8xf32" sharding { spec: "x" } }
        results { value: "a" sharding { spec: ")",
                                                spec, "\" } } } }", more));
}

v1::CompileResponse PlanOf(const v1::CompileRequest& request) {
  Context context;
  v1::CompileResponse plan;
  const absl::Status status = Compile(request, context, plan);
  EXPECT_TRUE(status.ok()) << status;
  return plan;
}

std::vector<std::string> Failures(const v1::CompileResponse& plan) {
  std::vector<std::string> failures;
  for (const v1::Violation& violation : plan.violations())
    failures.push_back(absl::StrCat(violation.check(), " ", violation.code()));
  return failures;
}

// The field that is blamed, and the code.
std::string Refusal(const v1::CompileRequest& request) {
  Context context;
  v1::CompileResponse plan;
  const v1::Diagnostic error = DiagnosticOf(Compile(request, context, plan));
  return absl::StrCat(error.location().field(), " ", error.code());
}

TEST(Checks, ABudgetHoldsUpToItsFigureAndLeavesThePlanAlone) {
  EXPECT_THAT(Failures(PlanOf(Request("P(None)", "checks { max_bytes: 16 }"))), IsEmpty());
  const v1::CompileResponse plan =
      PlanOf(Request("P(None)", "checks { max_bytes: 15 max_collectives: 0 max_memory: 1000 }"));
  ASSERT_THAT(Failures(plan), ElementsAre("max_bytes OVER_BUDGET", "max_collectives OVER_BUDGET"));
  EXPECT_EQ(plan.violations(0).figure(), 16);
  EXPECT_EQ(plan.violations(0).budget(), 15);
  EXPECT_EQ(plan.plan_digest(), PlanOf(Request("P(None)")).plan_digest());
  EXPECT_NE(plan.request_digest(), PlanOf(Request("P(None)")).request_digest());
}

TEST(Checks, JudgeAReplyFromAnywhere) {
  auto plan = Parse<v1::CompileResponse>(R"(
      summary { bytes_per_device: 5 bytes_unknown: true max_bytes_per_device: 9 }
      diagnostics { code: "A" } diagnostics { code: "B" } diagnostics { code: "B" }
      violations { check: "stale" })");
  const auto failures = [&](std::string_view checks) {
    Context context;
    EXPECT_TRUE(ApplyChecks(Parse<v1::Checks>(checks), context, plan).ok());
    return Failures(plan);
  };
  EXPECT_THAT(failures("max_bytes: 9"), IsEmpty());
  EXPECT_THAT(failures("max_bytes: 8"), ElementsAre("max_bytes INEXACT_FIGURE"));
  EXPECT_THAT(failures("max_bytes: 8 allow_inexact: true"), IsEmpty());
  EXPECT_THAT(failures("max_bytes: 4 allow_inexact: true"), ElementsAre("max_bytes OVER_BUDGET"));
  EXPECT_THAT(failures("strict: true allow: ['A', 'B']"), IsEmpty());
  ASSERT_THAT(failures("strict: true allow: 'A'"), ElementsAre("strict STRICT_WARNINGS"));
  EXPECT_THAT(plan.violations(0).warning_codes(), ElementsAre("B"));
}

TEST(Checks, OneThatCannotBeMadeIsAnError) {
  const auto refusal = [](std::string_view checks) {
    return Refusal(Request("x", absl::StrCat("checks {", checks, "}")));
  };
  EXPECT_EQ(refusal("max_memory: -1"), "checks.max_memory INVALID_REQUEST");
  EXPECT_EQ(refusal("max_step_seconds: 1"), "checks.max_step_seconds INVALID_REQUEST");
  EXPECT_EQ(
      Refusal(Request("x", "options {hardware {name: 'h100'}} checks {max_step_seconds: nan}")),
      "checks.max_step_seconds INVALID_REQUEST");
  EXPECT_EQ(refusal("baseline {}"), "checks.baseline DAMAGED_PLAN");
  EXPECT_EQ(refusal("baseline { summary {} format_version: 2 }"), "checks.baseline PLAN_TOO_NEW");
}

TEST(Checks, ABaselineIsComparedInFullWhateverPartsAreAskedFor) {
  v1::CompileRequest request = Request("P(None)", "parts: PART_SUMMARY");
  *request.mutable_checks()->mutable_baseline() = PlanOf(Request("x"));
  const v1::CompileResponse plan = PlanOf(request);
  ASSERT_THAT(Failures(plan), ElementsAre("baseline BASELINE_DIFFERS"));
  const v1::DiffResponse& diff = plan.violations(0).diff();
  ASSERT_EQ(diff.results_size(), 1);
  EXPECT_EQ(diff.results(0).new_().sharding().spec(), "P(None)");
  ASSERT_EQ(diff.added_size(), 1);
  EXPECT_EQ(diff.added(0).bytes(), 16);
  EXPECT_EQ(diff.summary().bytes_per_device().change(), 16);
}

TEST(Checks, ABaselineMayHaveViolationsAndFieldsOfALaterVersion) {
  v1::CompileResponse saved = PlanOf(Request("P(None)", "checks { max_bytes: 0 }"));
  EXPECT_THAT(BaselineOf(saved).violations(), IsEmpty());
  ASSERT_TRUE(saved.mutable_summary()->MergeFromString("\xf8\x07\x01"));  // Field 127 is 1.
  v1::CompileRequest request = Request("P(None)");
  *request.mutable_checks()->mutable_baseline() = saved;
  EXPECT_THAT(Failures(PlanOf(request)), IsEmpty());
  // A check of a later version must not pass for being unknown.
  ASSERT_TRUE(request.mutable_checks()->MergeFromString("\xf8\x07\x01"));
  EXPECT_EQ(Refusal(request), "checks UNKNOWN_FIELD");
}

TEST(Diff, TakesAnUnknownShardingForTheSameIfTheTileIs) {
  v1::DiffRequest request;
  *request.mutable_old() = *request.mutable_new_() = PlanOf(Request("x"));
  v1::Tensor& result = *request.mutable_new_()->mutable_results(0);
  const auto differs = [&] {
    Context context;
    v1::DiffResponse diff;
    EXPECT_TRUE(Diff(request, context, diff).ok());
    return diff.differs();
  };
  result.mutable_sharding()->set_spec("?");
  EXPECT_TRUE(differs());
  result.set_sharding_unknown(true);
  EXPECT_FALSE(differs());
  result.set_local_type("8xf32");
  EXPECT_TRUE(differs());
}

TEST(Diff, NamesThePlanThatIsMissingOrDamaged) {
  const auto refusal = [](std::string_view request) {
    Context context;
    v1::DiffResponse diff;
    const v1::Diagnostic error = DiagnosticOf(Diff(Parse<v1::DiffRequest>(request), context, diff));
    return absl::StrCat(error.location().field(), " ", error.code());
  };
  EXPECT_EQ(refusal("old { summary {} }"), "new INVALID_REQUEST");
  EXPECT_EQ(refusal("old { summary { flops_per_device: -1 } } new { summary {} }"),
            "old DAMAGED_PLAN");
}

}  // namespace
}  // namespace shardc::api
