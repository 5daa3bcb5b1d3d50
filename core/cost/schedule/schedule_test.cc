#include "core/cost/schedule/schedule.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <deque>
#include <optional>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "core/base/limits.h"
#include "core/cost/estimate.h"
#include "core/formats/export/digest.h"
#include "core/ir/spec.h"
#include "core/plan/reshard/resharder.h"
#include "tests/support/plan_text.h"

namespace shardc {
namespace {

using ::testing::ElementsAre;
using ::testing::IsEmpty;

// A function of a matrix split by rows, which returns %r whole. T is the matrix's type.
DeviceProgram Plan(const std::string& ops) {
  static std::deque<std::string> texts;
  texts.push_back(absl::StrReplaceAll(absl::StrCat(R"(sdy.mesh @m = <["x"=4]>
      func.func @main(%a: $T {sdy.sharding = #sdy.sharding<@m, [{"x"}, {}]>}, %n: $I)
          -> ($T {sdy.sharding = #sdy.sharding<@m, [{}, {}]>}) {)",
                                                   ops, "\nreturn %r : $T }"),
                                      {{"$T", "tensor<8x8xf32>"}, {"$I", "tensor<i32>"}}));
  absl::StatusOr<DeviceProgram> plan = PlanText(texts.back(), {.search = false});
  EXPECT_EQ(plan.status(), absl::OkStatus());
  return *std::move(plan);
}

Schedule ScheduleOf(const DeviceProgram& plan) {
  Context context;
  return EstimateCosts(plan, nullptr, 0, context)->schedule;
}

// A loop whose body exchanges its matrix twice.
std::string Loop(const std::string& start, const std::string& test, const std::string& next) {
  return absl::StrCat(R"(
      %c1 = stablehlo.constant dense<1> : $I
      %c3 = stablehlo.constant dense<3> : $I
      %c10 = stablehlo.constant dense<10> : $I
      %big = stablehlo.constant dense<2147483647> : $I
      %w:3 = stablehlo.while(%v = %a, %i = )",
                      start, R"(, %ten = %c10) : $T, $I, $I
      cond {
        %go = stablehlo.compare )",
                      test, R"( : ($I, $I) -> tensor<i1>
        stablehlo.return %go : tensor<i1>
      } do {
        %p = sdy.sharding_constraint %v <@m, [{"x"}, {}]> : $T
        %q = stablehlo.transpose %p, dims = [1, 0] : ($T) -> $T
        %s = sdy.sharding_constraint %q <@m, [{"x"}, {}]> : $T
        %j = stablehlo.)",
                      next, R"( : $I
        stablehlo.return %s, %j, %ten : $T, $I, $I
      }
      %r = stablehlo.negate %w#0 : $T)");
}

TEST(Schedule, HasTheSameFiguresBeforeItIsDescribed) {
  const DeviceProgram plan = Plan(Loop("%c1", "LT, %i, %ten", "add %i, %c1"));
  Context context;
  Schedule measured = MeasureCosts(plan, nullptr, 0, context)->schedule;
  const Schedule whole = ScheduleOf(plan);
  EXPECT_EQ(measured.totals.bytes.value, whole.totals.bytes.value);
  EXPECT_EQ(measured.totals.peak_memory_bytes.value, whole.totals.peak_memory_bytes.value);
  ASSERT_GE(measured.transfers.size(), 2);
  EXPECT_THAT(measured.transfers.back().waits_for, IsEmpty());
  ASSERT_EQ(DescribeTransfers(plan, measured, context), absl::OkStatus());
  EXPECT_FALSE(measured.transfers.back().waits_for.empty());
  EXPECT_EQ(measured.transfers.back().reason, whole.transfers.back().reason);
}

TEST(Schedule, ExplainsAndCountsASplitContraction) {
  const DeviceProgram plan =
      Plan("%r = stablehlo.dot_general %a, %a, contracting_dims = [0] x [0] : ($T, $T) -> $T");
  const Schedule schedule = ScheduleOf(plan);
  ASSERT_EQ(schedule.transfers.size(), 1);
  const Transfer& transfer = schedule.transfers[0];
  EXPECT_EQ(transfer.kind, TransferKind::kAllReduce);
  EXPECT_EQ(transfer.reason, Reason::kFinishReduction);
  EXPECT_EQ(plan.source->op(transfer.source).kind(), OpKind::kDotGeneral);
  EXPECT_EQ(FormatReplicaGroups(schedule.groups[transfer.groups]), "[1,4]<=[4]");
  EXPECT_EQ(schedule.totals.bytes.value, 2 * 256 * 3 / 4);
  EXPECT_EQ(schedule.totals.flops.value, 2 * 8 * 8 * 2);
  EXPECT_EQ(schedule.totals.peak_memory_bytes.value, 64 + 4 + 256 + 256);
  EXPECT_TRUE(schedule.totals.exact());
}

TEST(Schedule, CountsTrips) {
  const struct {
    const char *start, *test, *next;
    std::optional<int64_t> trips;
  } kCases[] = {
      {"%c1", "LT, %i, %c10", "add %i, %c1", 9},
      {"%c1", "LE, %i, %ten", "add %c3, %i", 4},
      {"%c1", "GT, %ten, %i", "add %i, %c3", 3},
      {"%c10", "GE, %i, %c3", "subtract %i, %c1", 8},
      {"%c1", "NE, %i, %c10", "add %i, %c3", 3},
      {"%c10", "LT, %i, %c3", "add %i, %c1", 0},
      {"%c1", "LT, %i, %big", "add %i, %c1", 2147483646},
      {"%c1", "LT, %i, %c10", "multiply %i, %c3", 3},
      {"%c1", "LE, %i, %big", "add %i, %c1", std::nullopt},
      {"%c1", "LT, %i, %n", "add %i, %c1", std::nullopt},
      {"%n", "LT, %i, %c10", "add %i, %c1", std::nullopt},
  };
  for (const auto& c : kCases) {
    SCOPED_TRACE(absl::StrCat(c.start, "; ", c.test, "; ", c.next));
    const Schedule schedule = ScheduleOf(Plan(Loop(c.start, c.test, c.next)));
    ASSERT_EQ(schedule.loops.size(), 1);
    EXPECT_EQ(schedule.loops[0].trip_count, c.trips);
    EXPECT_EQ(schedule.totals.bytes.value, 48 * c.trips.value_or(1) + 192);
    EXPECT_EQ(schedule.totals.bytes.exact, c.trips.has_value());
  }
}

TEST(Schedule, FollowsDependenciesOutOfALoop) {
  const Schedule schedule = ScheduleOf(Plan(Loop("%c1", "LT, %i, %c10", "add %i, %c1")));
  ASSERT_EQ(schedule.transfers.size(), 2);
  EXPECT_EQ(schedule.transfers[0].loop, 0);
  EXPECT_THAT(schedule.transfers[0].waits_for, IsEmpty());
  EXPECT_EQ(schedule.transfers[1].loop, -1);
  EXPECT_THAT(schedule.transfers[1].waits_for, ElementsAre(0));
}

TEST(Schedule, CountsOnlyTheDearestBranch) {
  const Schedule schedule = ScheduleOf(Plan(R"(
      %r = "stablehlo.case"(%n) ({
        %p = sdy.reshard %a <@m, [{}, {"x"}]> : $T
        %q = sdy.reshard %p <@m, [{}, {}]> : $T
        %e = stablehlo.exponential %p : $T
        %s = stablehlo.add %q, %e : $T
        stablehlo.return %s : $T
      }, {
        %p = sdy.reshard %a <@m, [{}, {}]> : $T
        stablehlo.return %p : $T
      }) : ($I) -> $T)"));
  int64_t counted = 0, all = 0;
  for (const Transfer& transfer : schedule.transfers) {
    all += transfer.received_bytes.value;
    if (transfer.counted) counted += transfer.received_bytes.value;
  }
  EXPECT_EQ(counted, schedule.totals.bytes.value);
  EXPECT_EQ(all, counted + 192);
}

TEST(Schedule, SaysWhyAnOperandMoves) {
  const auto first_reason = [](const std::string& ops) {
    return ScheduleOf(Plan(ops)).transfers.at(0).reason;
  };
  EXPECT_EQ(first_reason("%r = stablehlo.custom_call @mystery(%a) : ($T) -> $T"),
            Reason::kNoLocalForm);
  EXPECT_EQ(first_reason(R"(%r = sdy.reshard %a <@m, [{}, {"x"}]> : $T)"), Reason::kConstraint);
  EXPECT_EQ(first_reason("%r = stablehlo.optimization_barrier %a : $T"), Reason::kResultLayout);
  EXPECT_EQ(first_reason(R"(
      %r = sdy.manual_computation(%a) in_shardings=[<@m, [{"x"}, {}]>] out_shardings=[<@m, [{}, {}]>]
          manual_axes={"x"} (%t: tensor<2x8xf32>) {
        %g = "stablehlo.all_gather"(%t) <{all_gather_dim = 0 : i64, use_global_device_ids,
            channel_handle = #stablehlo.channel_handle<handle = 1, type = 1>,
            replica_groups = dense<[[0, 1, 2, 3]]> : tensor<1x4xi64>}> : (tensor<2x8xf32>) -> $T
        sdy.return %g : $T
      } : ($T) -> $T)"),
            Reason::kWrittenByUser);
}

// The one group that the op lists is repeated for each partition, which takes time.
TEST(Schedule, PollsAfterListingTheProgramsOwnGroups) {
  const absl::StatusOr<DeviceProgram> plan = PlanText(R"(
      module attributes {mhlo.num_replicas = 1 : i32, mhlo.num_partitions = 65536 : i32} {
        func.func @main(%a: tensor<4xf32>) -> tensor<4xf32> {
          %r = "stablehlo.all_gather"(%a) {all_gather_dim = 0 : i64,
              replica_groups = dense<[[0]]> : tensor<1x1xi64>} : (tensor<4xf32>) -> tensor<4xf32>
          return %r : tensor<4xf32> } })");
  ASSERT_EQ(plan.status(), absl::OkStatus());
  int polls = 0;
  // The first poll of any request goes through.
  Context context({}, [&] { return ++polls > 1 ? absl::CancelledError() : absl::OkStatus(); });
  EXPECT_EQ(BuildSchedule(*plan, context).status(), absl::CancelledError());
}

TEST(Schedule, OfAReshard) {
  Tables tables;
  Context context;
  tables.meshes().push_back(*ParseMesh("x=2,y=2,z=2", {}));
  const auto spec = [&](const char* text) {
    return tables.Intern(ParseSpec(text, tables.meshes(), 0, 2)->ToSharding(2));
  };
  const TypeId type = tables.Intern(Type{ElementType::kI8, {8, 16}});
  Resharder resharder(tables, context);
  const Schedule schedule =
      BuildSchedule(tables, type, spec("(x, y), z"),
                    resharder.Plan(type, spec("(x, y), z"), spec("x, (y, z)"), {}));
  ASSERT_EQ(schedule.transfers.size(), 2);
  EXPECT_EQ(schedule.totals.bytes.value, 20);
  EXPECT_EQ(schedule.transfers[0].after, schedule.transfers[1].before);
  EXPECT_THAT(schedule.transfers[1].waits_for, ElementsAre(0));
}

TEST(ReplicaGroups, GoFromAxesToDevicesAndBack) {
  std::vector<Mesh> meshes = {*ParseMesh("x=2,y=4", {})};
  const auto axes = [&](const char* text) { return ParseSpec(text, meshes, 0, 1)->dims[0].axes; };
  EXPECT_EQ(FormatReplicaGroups(GroupsOver(meshes, axes("x"))), "[4,2]<=[2,4]T(1,0)");
  EXPECT_THAT(ListDevices(GroupsOver(meshes, axes("('y:(1)2', x)"))),
              ElementsAre(0, 4, 2, 6, 1, 5, 3, 7));
  EXPECT_EQ(AxesOfGroups(meshes, {0, 3, 1, 2, 4, 7, 5, 6}, 2), std::nullopt);
  EXPECT_EQ(AxesOfGroups(meshes, {0, 1, 3, 2, 4, 5, 6, 7}, 2), std::nullopt);
  EXPECT_EQ(AxesOfGroups(meshes, {4, 5, 6, 7, 0, 1, 2, 3}, 4), axes("y"));
  for (const std::vector<int64_t>& ids : {std::vector<int64_t>{}, {7, 6, 5, 4, 0, 1, 2, 3}}) {
    meshes[0].device_ids = ids;
    for (const char* text :
         {"x", "y", "(x, y)", "(y, x)", "('y:(2)2', x, 'y:(1)2')", "(x, 'y:(1)2')"}) {
      const ReplicaGroups groups = GroupsOver(meshes, axes(text));
      EXPECT_EQ(AxesOfGroups(meshes, ListDevices(groups), groups.size), axes(text)) << text;
    }
  }
  EXPECT_EQ(FormatReplicaGroups(GroupsOver(meshes, axes("y"))), "{{7,6,5,4},{0,1,2,3}}");
}

TEST(Digest, IgnoresSpellingAndNothingElse) {
  const auto digest = [](const std::string& literal, const std::string& name,
                         const std::string& op = "add") {
    Context context;
    return *PlanDigest(
        Plan(absl::StrCat(name, " = stablehlo.constant dense<", literal, "> : tensor<2xf32>\n",
                          "%b = stablehlo.broadcast_in_dim ", name,
                          ", dims = [1] : (tensor<2xf32>) -> tensor<8x2x4xf32>\n",
                          "%s = stablehlo.reshape %b : (tensor<8x2x4xf32>) -> $T\n%r = stablehlo.",
                          op, " %a, %s : $T")),
        context);
  };
  const std::string plain = digest("[1.0, 2.0]", "%c");
  EXPECT_EQ(plain.size(), 64);
  EXPECT_EQ(digest("[1.000000e+00, 0x40000000]", "\n\n%other"), plain);
  EXPECT_EQ(digest("\"0x0000803F00000040\"", "%c"), plain);
  EXPECT_EQ(digest("[3.0, 3.0]", "%c"), digest("3.0", "%c"));
  EXPECT_NE(digest("[1.0, 3.0]", "%c"), plain);
  EXPECT_NE(digest("[1.0, 2.0]", "%c", "subtract"), plain);
}

}  // namespace
}  // namespace shardc
