#include "core/cost/timeline/timeline.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "core/base/limits.h"
#include "core/cost/op_facts.h"
#include "core/cost/timeline/outline.h"
#include "core/ir/spec.h"
#include "tests/support/plan_text.h"

namespace shardc::timeline {
namespace {

using hardware::Hardware;
using hardware::Machine;
using ::testing::DoubleNear;
using ::testing::ElementsAre;

// In a second it does one flop on f32 or receives one byte. Memory traffic takes next to no time.
Hardware Toy() {
  return {.flops_per_second = 2,
          .memory_bytes = 1 << 20,
          .memory_bytes_per_second = 1e15,
          .fast_link = {1, 0},
          .domain_size = 2};
}

testing::Matcher<double> About(double seconds) { return DoubleNear(seconds, 1e-6); }

// T is a matrix of 256 bytes. A product of two takes 1,024 flops, or 512 if it is split.
Timeline TimelineOf(const std::string& function, const std::optional<Hardware>& hardware,
                    int64_t memory_limit = 0) {
  const std::string text = absl::StrReplaceAll(
      "sdy.mesh @m = <[\"x\"=2]>\nfunc.func @main" + function,
      {{"$T", "tensor<8x8xf32>"},
       {"$I", "tensor<i32>"},
       {"$ROWS", R"(tensor<8x8xf32> {sdy.sharding = #sdy.sharding<@m, [{"x"}, {}]>})"},
       {"$WHOLE", R"(tensor<8x8xf32> {sdy.sharding = #sdy.sharding<@m, [{}, {}]>})"},
       {"$GATHERED", "<@m, [{}, {}]> : tensor<8x8xf32>"},
       {"$BY_ROWS",
        "contracting_dims = [0] x [0] : (tensor<8x8xf32>, tensor<8x8xf32>) -> tensor<8x8xf32>"},
       {"$PLAIN",
        "contracting_dims = [1] x [0] : (tensor<8x8xf32>, tensor<8x8xf32>) -> tensor<8x8xf32>"}});
  const DeviceProgram plan = PlanText(text, {.search = false}).value();
  Context context;
  std::optional<Machine> machine;
  if (hardware.has_value()) machine = *Machine::Create(*hardware, plan.program.meshes());
  return BuildTimeline(ProgramFacts(plan.program), *BuildSchedule(plan, context),
                       machine ? &*machine : nullptr, memory_limit, context)
      .value();
}

TEST(Timeline, ExposesWhatNothingCanHide) {
  const Timeline t = TimelineOf(R"((%a: $ROWS) -> ($WHOLE) {
      %r = stablehlo.dot_general %a, %a, $BY_ROWS
      return %r : $T })",
                                Toy());
  EXPECT_THAT(t.durations.compute, About(512));
  EXPECT_THAT(t.durations.exposed, About(256));
  EXPECT_THAT(t.transfers.at(0).start, About(512));
  EXPECT_THAT(t.transfers.at(0).duration, About(256));
  EXPECT_THAT(t.transfers.at(0).exposed, About(256));
  EXPECT_EQ(t.peak.bytes, 128 + 256 + 256);
}

TEST(Timeline, RunsLaterWorkWhileItWaits) {
  const Timeline t = TimelineOf(R"((%a: $ROWS, %b: $WHOLE) -> ($WHOLE, $WHOLE) {
      %p = stablehlo.dot_general %a, %a, $BY_ROWS
      %r = stablehlo.tanh %p : $T
      %s = stablehlo.dot_general %b, %b, $PLAIN
      return %r, %s : $T, $T })",
                                Toy());
  EXPECT_THAT(t.durations.step(), About(512 + 1024));
  EXPECT_THAT(t.durations.communication, About(256));
}

// Each layer converts a weight, gathers it in 128 seconds and multiplies by it in 512.
std::string Layers(int count) {
  std::string arguments = "(%x0: $ROWS";
  std::string ops;
  for (int i = 0; i < count; ++i) {
    absl::StrAppend(&arguments, ", %w", i, ": $ROWS");
    absl::StrAppend(&ops, "%t", i, " = stablehlo.tanh %w", i, " : $T\n%x", i + 1,
                    " = stablehlo.dot_general %x", i, ", %t", i, ", $PLAIN\n");
  }
  return absl::StrCat(arguments, ") -> ($ROWS) {\n", ops, "return %x", count, " : $T }");
}

TEST(Timeline, FetchesOnlyAsFarAheadAsItMust) {
  const Timeline t = TimelineOf(Layers(8), Toy());
  EXPECT_THAT(t.durations.step(), About(128 + 8 * 512));
  for (int i = 2; i < 8; ++i) EXPECT_THAT(t.transfers.at(i).start, About(128 + (i - 1) * 512));
  EXPECT_EQ(t.peak.bytes, TimelineOf(Layers(8), std::nullopt).peak.bytes + 128 + 256);
}

TEST(Timeline, FetchesNothingAheadWithoutRoom) {
  const int64_t needed = TimelineOf(Layers(8), std::nullopt).peak.bytes;
  EXPECT_EQ(needed, 10 * 128 + 128 + 256 + 128);
  Hardware small = Toy();
  small.memory_bytes = needed;
  for (const Timeline& t : {TimelineOf(Layers(8), small), TimelineOf(Layers(8), Toy(), needed)}) {
    EXPECT_THAT(t.durations.exposed, About(8 * 128));
    EXPECT_EQ(t.peak.bytes, needed);
  }
}

constexpr const char* kTwoSums = R"((%a: $ROWS, %b: $ROWS) -> ($WHOLE, $WHOLE) {
    %p = stablehlo.dot_general %a, %a, $BY_ROWS
    %r = stablehlo.tanh %p : $T
    %q = stablehlo.dot_general %b, %b, $BY_ROWS
    %s = stablehlo.tanh %q : $T
    return %r, %s : $T, $T })";

TEST(Timeline, TransfersOnOneLinkTakeTurns) {
  Hardware slow = Toy();
  slow.fast_link.bytes_per_second = 0.25;
  const Timeline t = TimelineOf(kTwoSums, slow);
  EXPECT_THAT(t.transfers.at(1).start, About(512 + 1024));
  EXPECT_THAT(t.transfers.at(0).exposed, About(512));
  EXPECT_THAT(t.transfers.at(1).exposed, About(1024));
  EXPECT_EQ(t.transfers.at(1).combined_with, -1);
}

TEST(Timeline, CombinesSmallTransfersThatAreIndependent) {
  Hardware distant = Toy();
  distant.launch_seconds = 10'000;
  const Timeline t = TimelineOf(kTwoSums, distant);
  EXPECT_THAT(t.durations.step(), About(2 * 512 + 10'000 + 2 * 256));
  EXPECT_EQ(t.transfers.at(1).combined_with, 0);
  EXPECT_THAT(t.transfers.at(1).exposed, About(10'512 / 2.0));

  const Timeline chain = TimelineOf(R"((%a: $ROWS) -> ($WHOLE) {
      %p = stablehlo.dot_general %a, %a, $BY_ROWS
      %g = sdy.sharding_constraint %p $GATHERED
      %s = sdy.sharding_constraint %g <@m, [{"x"}, {}]> : $T
      %r = stablehlo.dot_general %s, %s, $BY_ROWS
      return %r : $T })",
                                    distant);
  EXPECT_THAT(chain.durations.step(), About(2 * (512 + 10'000 + 256)));
}

// Each trip has a split product and its sum.
std::string Loop(const std::string& limit) {
  return absl::StrCat(R"((%a: $ROWS, %n: $I) -> ($ROWS) {
      %zero = stablehlo.constant dense<0> : $I
      %one = stablehlo.constant dense<1> : $I
      %five = stablehlo.constant dense<5> : $I
      %w:2 = stablehlo.while(%v = %a, %i = %zero) : $T, $I
      cond {
        %go = stablehlo.compare LT, %i, )",
                      limit, R"( : ($I, $I) -> tensor<i1>
        stablehlo.return %go : tensor<i1>
      } do {
        %p = stablehlo.dot_general %v, %v, $BY_ROWS
        %g = sdy.sharding_constraint %p $GATHERED
        %s = sdy.sharding_constraint %g <@m, [{"x"}, {}]> : $T
        %j = stablehlo.add %i, %one : $I
        stablehlo.return %s, %j : $T, $I
      }
      return %w#0 : $T })");
}

TEST(Timeline, CountsEveryTripOfALoop) {
  const Timeline t = TimelineOf(Loop("%five"), Toy());
  EXPECT_THAT(t.durations.step(), About(5 * (512 + 256)));
  EXPECT_THAT(t.loops.at(0).trip, About(512 + 256));
  EXPECT_THAT(t.transfers.at(0).duration, About(256));
  EXPECT_THAT(t.transfers.at(0).exposed, About(5 * 256));
  EXPECT_TRUE(t.exact_times);
  EXPECT_THAT(TimelineOf(Loop("%zero"), Toy()).durations.step(), About(0));

  const Timeline unknown = TimelineOf(Loop("%n"), Toy());
  EXPECT_THAT(unknown.durations.step(), About(512 + 256));
  EXPECT_FALSE(unknown.exact_times);
  EXPECT_TRUE(unknown.exact_memory);
}

TEST(Timeline, CountsTheLongestArmOfABranch) {
  const Timeline t = TimelineOf(R"((%a: $ROWS, %b: $WHOLE, %n: $I) -> ($WHOLE) {
      %r = "stablehlo.case"(%n) ({
        %p = stablehlo.dot_general %a, %a, $BY_ROWS
        stablehlo.return %p : $T
      }, {
        %q = stablehlo.dot_general %b, %b, $PLAIN
        stablehlo.return %q : $T
      }) : ($I) -> $T
      return %r : $T })",
                                Toy());
  EXPECT_THAT(t.durations.step(), About(1024));
  EXPECT_THAT(t.transfers.at(0).duration, About(256));
  EXPECT_EQ(t.transfers.at(0).exposed, 0);
  EXPECT_EQ(t.compute.size(), 1);
  EXPECT_EQ(t.peak.bytes, 128 + 256 + 4 + 2 * 256);
}

TEST(Timeline, EstimatesMemoryWithFusionAndDonation) {
  const std::string chain = R"(
      %c = stablehlo.broadcast_in_dim %s, dims = [] : (tensor<f32>) -> $T
      %p = stablehlo.multiply %a, %c : $T
      %r = stablehlo.tanh %p : $T)";
  const std::string update = R"(
      %u = stablehlo.broadcast_in_dim %s, dims = [] : (tensor<f32>) -> tensor<1x8xf32>
      %r = stablehlo.dynamic_update_slice %a, %u, %i, %i : ($T, tensor<1x8xf32>, $I, $I) -> $T)";
  const std::string product = "%r = stablehlo.dot_general %a, %a, $PLAIN";
  const struct {
    std::string attributes;
    std::string ops;
    int64_t matrices;
  } cases[] = {{"", chain, 2},
               {"{tf.aliasing_output = 0 : i32}", chain, 1},
               {"{jax.buffer_donor = true}", update, 1},
               {"{jax.buffer_donor = false}", update, 2},
               {"{jax.buffer_donor = true}", product, 2},
               {"", "%r = stablehlo.optimization_barrier %a : $T", 2}};
  for (const auto& c : cases) {
    const std::string function =
        absl::StrCat("(%a: $T ", c.attributes, ", %s: tensor<f32>, %i: $I) -> $T {", c.ops,
                     "\nreturn %r : $T }");
    EXPECT_EQ(TimelineOf(function, std::nullopt).peak.bytes, c.matrices * 256 + 8) << function;
  }
}

TEST(Timeline, AFusedKernelReadsAndWritesOnce) {
  Hardware chip = Toy();
  chip.memory_bytes_per_second = 1;
  const Timeline t = TimelineOf(R"((%a: $T, %b: $T) -> $T {
      %p = stablehlo.multiply %a, %b : $T
      %q = stablehlo.add %p, %a : $T
      %r = stablehlo.tanh %q : $T
      return %r : $T })",
                                chip);
  EXPECT_THAT(t.durations.step(), About(3 * 256));
}

TEST(Timeline, ACollectiveSlowsTheKernelsBesideIt) {
  const std::string function = R"((%a: $ROWS, %b: $WHOLE) -> ($WHOLE, $WHOLE) {
    %g = sdy.sharding_constraint %a $GATHERED
    %p = stablehlo.dot_general %b, %b, $PLAIN
    return %g, %p : $T, $T
  })";
  Hardware chip = Toy();
  chip.overlap_slowdown = 0.25;
  const Durations durations = TimelineOf(function, chip).durations;
  EXPECT_THAT(durations.compute, About(1024 + 0.25 * 128));
  EXPECT_THAT(durations.exposed, About(0));
}

TEST(Timeline, AnEagerHostLaunchesEachOp) {
  const std::string function = R"((%a: $WHOLE) -> ($WHOLE) {
    %s = stablehlo.sine %a : $T
    %c = stablehlo.cosine %s : $T
    %n = stablehlo.negate %c : $T
    return %n : $T
  })";
  Hardware chip = Toy();
  chip.memory_bytes_per_second = 1;
  chip.kernel_seconds = 10;
  chip.dispatch_seconds = 100;
  EXPECT_THAT(TimelineOf(function, chip).durations.step(), About(10 + 512));
  chip.eager = true;
  EXPECT_THAT(TimelineOf(function, chip).durations.step(), About(3 * (10 + 512)));
  chip.unfused_share = 0.5;
  EXPECT_THAT(TimelineOf(function, chip).durations.step(), About(2 * (10 + 512)));
  chip.dispatch_seconds = 1000;
  EXPECT_THAT(TimelineOf(function, chip).durations.step(), About(2 * 1000));
}

TEST(Outline, SharesOutBytesByStage) {
  const std::vector<Mesh> meshes = {*ParseMesh("x=2,y=4,z=2", {})};
  const AxisList both = {WholeAxis(meshes, 0, 1), WholeAxis(meshes, 0, 0)};
  const auto bytes = [&](TransferKind kind) {
    const Schedule schedule = {
        .transfers = {{.kind = kind, .axes = both, .received_bytes = {70}, .count = {10}}}};
    std::vector<int64_t> values;
    for (const AxisBytes& axis : BytesByAxis(meshes, schedule)) values.push_back(axis.bytes.value);
    return values;
  };
  EXPECT_THAT(bytes(TransferKind::kAllGather), ElementsAre(100, 600, 0));
  EXPECT_THAT(bytes(TransferKind::kAllToAll), ElementsAre(400, 300, 0));
}

TEST(Outline, MergesShortSpansAndKeepsLongOnes) {
  const std::vector<ComputeSpan> spans = {{0, 1, 1, 1, OpId(0)},
                                          {2, 2, 2, 1, OpId(1)},
                                          {4, 1, 1, 1, OpId(2)},
                                          {5, 100, 100, 1, OpId(3)}};
  const std::vector<ComputeSpan> merged = MergeSpans(spans, {}, 2);
  ASSERT_EQ(merged.size(), 2);
  EXPECT_EQ(merged[0].duration, 5);
  EXPECT_EQ(merged[0].busy, 4);
  EXPECT_EQ(merged[0].op, OpId(1));
  EXPECT_EQ(merged[1].kernels, 1);
}

}  // namespace
}  // namespace shardc::timeline
