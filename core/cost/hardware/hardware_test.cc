#include "core/cost/hardware/hardware.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "core/base/limits.h"
#include "core/cost/hardware/machine.h"
#include "core/cost/time.h"
#include "core/ir/spec.h"

namespace shardc::hardware {
namespace {

using enum CollectiveKind;

Hardware BuiltIn(const std::string& name) {
  const std::vector<Hardware> profiles = Profiles();
  return *std::ranges::find(profiles, name, &Hardware::name);
}

// At peak rates, and with latencies that do not change when the profiles are fitted again.
Hardware Profile(const std::string& name, std::vector<AxisLink> pins = {}) {
  Hardware found = AtPeakRates(BuiltIn(name));
  const bool gpu = found.torus.dimensions == 0;
  found.launch_seconds = gpu ? 6.6e-6 : 0;
  found.fast_link.latency_seconds = gpu ? 0.6e-6 : 1e-6;
  found.network.latency_seconds = gpu ? 2.7e-6 : 10e-6;
  found.axes = std::move(pins);
  return found;
}

struct Expected {
  double microseconds;
  double nanoseconds_per_byte;  // Of the operand.
  std::string links;
};

void ExpectCost(const Machine& machine, const TransferCost& cost, const Expected& expected) {
  EXPECT_NEAR(cost.latency_seconds * 1e6, expected.microseconds, 1e-9);
  EXPECT_NEAR(cost.seconds_per_byte * 1e9, expected.nanoseconds_per_byte, 1e-12);
  EXPECT_EQ(absl::StrJoin(machine.LinkNames(cost.links), ","), expected.links);
}

TEST(Machine, TimesCollectivesByWhereTheirAxesLie) {
  const Hardware h100 = Profile("h100");
  const Hardware v5e = Profile("tpu-v5e");
  const Hardware v5p = Profile("tpu-v5p");
  const Hardware x_fast = Profile("h100", {{"x", LinkKind::kFast}});
  const Hardware y_apart = Profile("h100", {{"y", LinkKind::kNetwork}});
  const Hardware y_own = Profile("h100", {{"y", LinkKind::kDedicated, {1e9, 5e-6}}});
  const struct {
    Hardware hardware;
    std::string mesh;
    CollectiveKind kind;
    std::string axes;
    Expected expected;
  } cases[] = {
      {h100, "x=4,y=8", kAllGather, "'y'", {6.6 + 7 * 0.6, 7 / 450.0, "fast"}},
      {h100, "x=4,y=8", kReduceScatter, "'y'", {6.6 + 7 * 0.6, 7 / 8.0 / 450, "fast"}},
      {h100, "x=4,y=8", kAllReduce, "'y'", {6.6 + 14 * 0.6, 14 / 8.0 / 450, "fast"}},
      {h100, "x=4,y=8", kAllToAll, "'y'", {6.6 + 0.6, 7 / 8.0 / 450, "fast"}},
      // A strided group has one chip's share of the network, and whole nodes have all eight.
      {h100, "x=32,y=8", kReduceScatter, "'x'", {6.6 + 31 * 2.7, 31 / 32.0 / 50, "network"}},
      {h100, "x=32,y=8", kReduceScatter, "('x','y')", {94.5, 31 / 32.0 / 400, "fast,network"}},
      {h100, "x=2,y=8", kAllGather, "('x','y')", {13.5, 14 / 450.0, "fast,network"}},
      {h100, "x=4,y=8", kAllToAll, "('x','y')", {9.9, 0.75 / 50, "fast,network"}},
      {h100, "x=16", kAllGather, "'x:(2)8'", {10.8, 7 / 450.0, "fast"}},
      {h100, "x=16", kAllGather, "'x:(1)2'", {9.3, 1 / 50.0, "network"}},
      // The first group lies in one node, but the second does not.
      {h100, "x=4,y=6", kAllGather, "'y'", {6.6 + 2.7 + 2 * 0.6, 1 / 50.0, "fast,network"}},
      {v5e, "x=16,y=16", kAllGather, "'y'", {8, 15 / 90.0, "fast"}},
      {v5e, "x=8,y=8", kAllGather, "'y'", {7, 7 / 45.0, "fast"}},
      {v5e, "x=16,y=8", kAllGather, "'x'", {8, 15 / 90.0, "fast"}},
      {v5e, "x=16,y=16", kAllGather, "('x','y')", {16, 255 / 180.0, "fast"}},
      {v5e, "x=16,y=16", kAllToAll, "'y'", {8, 15 / 90.0 / 4, "fast"}},
      // Four rings share the links of one, and a part of a ring is a line.
      {v5e, "x=16,y=4,z=4", kAllGather, "'y'", {8, 3 / (90.0 / 4), "fast"}},
      {v5e, "x=16,y=4,z=4", kAllGather, "'z'", {3, 3 / 45.0, "fast"}},
      {v5e, "x=2,y=256", kAllGather, "'x'", {10, 1 / 3.125, "network"}},
      {v5p, "x=4,y=4,z=4", kAllGather, "'z'", {2, 3 / 180.0, "fast"}},
      {v5p, "x=2,y=4,z=4", kAllGather, "'z'", {3, 3 / 90.0, "fast"}},
      {x_fast, "x=8,y=4", kAllGather, "'x'", {10.8, 7 / 450.0, "fast"}},
      {x_fast, "x=8,y=4", kAllGather, "'y'", {14.7, 3 / 50.0, "network"}},
      {y_apart, "x=2,y=2", kAllGather, "'y'", {9.3, 1 / 50.0, "network"}},
      {y_apart, "x=2,y=2", kAllGather, "'x'", {7.2, 1 / 450.0, "fast"}},
      {y_own, "x=8,y=4", kAllGather, "'y'", {21.6, 3, "axis y"}},
      {y_own, "x=8,y=4", kAllGather, "'x'", {10.8, 7 / 450.0, "fast"}},
  };
  for (const auto& c : cases) {
    SCOPED_TRACE(absl::StrCat(c.hardware.name, " ", c.mesh, " ", CollectiveName(c.kind), c.axes));
    const std::vector<Mesh> meshes = {*ParseMesh(c.mesh, {})};
    const AxisList axes =
        ParseSpec(absl::StrCat("P(", c.axes, ")"), meshes, 0, 1)->ToSharding(1).dim(0);
    const Machine machine = *Machine::Create(c.hardware, meshes);
    ExpectCost(machine, machine.Of({.kind = c.kind, .axes = axes}), c.expected);
  }
}

// Listing the devices in their own order makes the machine look at each of them.
TEST(Machine, FormulaAgreesWithLookingAtEveryDevice) {
  for (const char* text :
       {"x=3,y=5,z=4", "x=6,y=4,z=12", "x=2,y=3,z=1", "x=4,y=32,z=4", "x=3,y=2,z=2"}) {
    const std::vector<Mesh> plain = {*ParseMesh(text, {})};
    std::vector<Mesh> listed = plain;
    for (int id = 0; id < plain[0].DeviceCount(); ++id) listed[0].device_ids.push_back(id);
    for (const Hardware& hardware : Profiles()) {
      const Machine machine = *Machine::Create(hardware, plain);
      const Machine reference = *Machine::Create(hardware, listed);
      for (int subset = 1; subset < 8; ++subset) {
        SCOPED_TRACE(absl::StrCat(hardware.name, " ", text, " ", subset));
        Collective collective = {.kind = subset % 2 == 0 ? kAllReduce : kAllToAll};
        for (int axis = 0; axis < 3; ++axis) {
          if ((subset >> axis & 1) != 0) Append(collective.axes, WholeAxis(plain, 0, axis));
        }
        const TransferCost cost = reference.Of(collective);
        ExpectCost(machine, machine.Of(collective),
                   {cost.latency_seconds * 1e6, cost.seconds_per_byte * 1e9,
                    absl::StrJoin(reference.LinkNames(cost.links), ",")});
      }
    }
  }
}

TEST(Machine, FollowsDeviceIds) {
  std::vector<Mesh> meshes = {*ParseMesh("x=8,y=2", {})};
  for (int i = 0; i < 16; ++i) meshes[0].device_ids.push_back(i / 2 + i % 2 * 8);
  const Machine machine = *Machine::Create(Profile("h100"), meshes);
  ExpectCost(machine, machine.Of({.axes = {WholeAxis(meshes, 0, 0)}}), {10.8, 7 / 450.0, "fast"});
  ExpectCost(machine, machine.Of({.axes = {WholeAxis(meshes, 0, 1)}}), {9.3, 1 / 50.0, "network"});
  ExpectCost(machine, machine.Among(kAllGather, {0, 1, -1, 2, 3, 9}, 3),
             {9.6, 1 / 50.0, "fast,network"});
  ExpectCost(machine, machine.Between({0, 1, 7, 8}), {9.3, 1 / 50.0, "fast,network"});
}

TEST(Machine, PermutesOnATorusPayForDistance) {
  const std::vector<Mesh> meshes = {*ParseMesh("x=16,y=16", {})};
  const Machine machine = *Machine::Create(Profile("tpu-v5e"), meshes);
  for (const auto [shift, hops] : {std::pair(1, 1.0), {3, 3.0}, {14, 2.0}}) {
    Collective permute = {.kind = kPermute, .axes = {WholeAxis(meshes, 0, 1)}};
    for (int i = 0; i < 16; ++i) permute.sources.push_back((i + shift) % 16);
    ExpectCost(machine, machine.Of(permute), {hops, hops / 45, "fast"});
  }
}

TEST(Hardware, KernelsFollowTheRoofline) {
  const Hardware h100 = Profile("h100");
  EXPECT_DOUBLE_EQ(KernelSeconds(h100, {990e12, ElementType::kBF16, 1e9}), 1);
  EXPECT_DOUBLE_EQ(KernelSeconds(h100, {990e12, ElementType::kF32, 1e9}), 2);
  EXPECT_DOUBLE_EQ(KernelSeconds(h100, {1979e12, ElementType::kI8, 1e9}), 1);
  EXPECT_DOUBLE_EQ(KernelSeconds(h100, {1e9, ElementType::kBF16, 6700e9}), 2);
}

TEST(Hardware, RatesFollowTheElementType) {
  using enum ElementType;
  const struct {
    std::string chip;
    ElementType element;
    double teraflops;
  } cases[] = {{"a100", kF64, 19.5},        {"a100", kC128, 9.75},       {"a100", kF8E5M2, 312},
               {"a100", kI8, 624},          {"h100", kF8E4M3FN, 1979},   {"h100", kF4E2M1FN, 1979},
               {"b200", kF4E2M1FN, 9000},   {"tpu-v6e", kF8E4M3FN, 918}, {"tpu-v6e", kI8, 1836},
               {"tpu-v6e", kF4E2M1FN, 918}, {"tpu-v6e", kI4, 3672},      {"tpu-v4", kF32, 137.5},
               {"tpu7x", kF8E4M3FN, 4614},  {"tpu7x", kI8, 2307},        {"mi300x", kF64, 163.4}};
  for (const auto& c : cases) {
    EXPECT_DOUBLE_EQ(Profile(c.chip).FlopsPerSecond(c.element), c.teraflops * 1e12)
        << c.chip << " " << ElementName(c.element);
  }
}

// Over all of a mesh, or only its first axis.
TransferCost CostOn(const Hardware& hardware, const std::string& mesh, CollectiveKind kind,
                    bool first_axis = false) {
  const std::vector<Mesh> meshes = {*ParseMesh(mesh, {})};
  const AxisList axes = first_axis ? AxisList{WholeAxis(meshes, 0, 0)} : AllAxes(meshes, 0);
  return Machine::Create(hardware, meshes)->Of({.kind = kind, .axes = axes});
}

TEST(Machine, ALinkRampsUpToItsAchievedRate) {
  Hardware chip = Profile("h100");
  chip.launch_seconds = 0;
  chip.fast_link = {.bytes_per_second = 100, .efficiency = 0.5, .ramp_seconds = 4};
  const TransferCost gather = CostOn(chip, "x=2", kAllGather);
  EXPECT_DOUBLE_EQ(gather.Seconds(0), 0);
  EXPECT_DOUBLE_EQ(gather.Seconds(200), 2 * 4);
  EXPECT_DOUBLE_EQ(gather.Seconds(20'000), 400 + 40);
}

TEST(Machine, ASwitchAddsOnlyWhereThatIsFaster) {
  Hardware chip = Profile("h100");
  chip.fast_link = {.bytes_per_second = 1, .reduction_efficiency = 0.75};
  EXPECT_DOUBLE_EQ(CostOn(chip, "x=8", kAllReduce).seconds_per_byte, 9 / 8.0 / 0.75);
  EXPECT_DOUBLE_EQ(CostOn(chip, "x=2", kAllReduce).seconds_per_byte, 1);
  EXPECT_DOUBLE_EQ(CostOn(chip, "x=8", kReduceScatter).seconds_per_byte, 7 / 8.0);
}

TEST(Machine, AnAllReduceAcrossNodesIsATreeOrARing) {
  Hardware chip = Profile("h100");
  chip.launch_seconds = 0;
  chip.network = {.bytes_per_second = 31 / 16.0, .latency_seconds = 1};
  const TransferCost cost = CostOn(chip, "x=32,y=8", kAllReduce, /*first_axis=*/true);
  EXPECT_DOUBLE_EQ(cost.Seconds(10), 2 * 5 + 2 * 10);
  EXPECT_DOUBLE_EQ(cost.Seconds(1000), 2 * 31 + 1000);
}

TEST(Machine, EachChipOfANodeRelays) {
  Hardware chip = Profile("h100");
  chip.launch_seconds = chip.fast_link.latency_seconds = 0;
  chip.network = {.bytes_per_second = 1, .latency_seconds = 1, .relay_seconds = 10};
  EXPECT_DOUBLE_EQ(CostOn(chip, "x=4,y=8", kAllGather).latency_seconds, 3 * 81);
  EXPECT_DOUBLE_EQ(CostOn(chip, "x=4,y=8", kAllGather, true).latency_seconds, 3 * 11);
}

TEST(Machine, APartOfAFullMeshHasOnlyItsOwnLinks) {
  const Hardware chip = Profile("mi300x");
  EXPECT_DOUBLE_EQ(CostOn(chip, "x=8", kAllGather).seconds_per_byte, 7 / 448e9);
  EXPECT_DOUBLE_EQ(CostOn(chip, "x=2", kAllGather).seconds_per_byte, 1 / 64e9);
  const std::vector<Mesh> meshes = {*ParseMesh("x=8", {})};
  EXPECT_DOUBLE_EQ(Machine::Create(chip, meshes)->Between({0, 1}).seconds_per_byte, 1 / 64e9);
}

TEST(Hardware, KernelsRunAtAchievedRates) {
  using enum ElementType;
  const Hardware chip = {.flops_per_second = 100,
                         .memory_bytes_per_second = 10,
                         .rates = {{"f64", 10, 0.1}},
                         .product_efficiency = 0.5,
                         .attention_efficiency = 0.25,
                         .memory_efficiency = 0.8,
                         .ramp_seconds = 1,
                         .kernel_seconds = 1000};
  EXPECT_DOUBLE_EQ(KernelSeconds(chip, {}), 0);
  EXPECT_DOUBLE_EQ(KernelSeconds(chip, {5000, kBF16, 8}), 1000 + 100 + 10);
  EXPECT_DOUBLE_EQ(KernelSeconds(chip, {100, kF64}), 1000 + 100 + 10);
  EXPECT_DOUBLE_EQ(KernelSeconds(chip, {2500, kBF16, 8, true}), 1000 + 100 + 10);
  EXPECT_DOUBLE_EQ(KernelSeconds(chip, {50, kBF16, 800}), 1000 + 100 + 10);
  EXPECT_DOUBLE_EQ(KernelSeconds(chip, {.traffic_bytes = 3200, .launches = 4}), 4 * 1110);
  EXPECT_DOUBLE_EQ(KernelSeconds(chip, {.traffic_bytes = 800, .launches = 0}), 100);
  EXPECT_DOUBLE_EQ(KernelSeconds(AtPeakRates(chip), {5000, kBF16, 8}), 50);
}

TEST(Hardware, NoProfileBeatsItsPeak) {
  for (const Hardware& chip : Profiles()) {
    SCOPED_TRACE(chip.name);
    const Hardware peak = AtPeakRates(chip);
    for (const double size : {1e3, 1e9}) {
      const KernelWork work = {1000 * size, ElementType::kBF16, size};
      EXPECT_GT(KernelSeconds(chip, work), KernelSeconds(peak, work));
      EXPECT_GT(CostOn(chip, "x=4", kAllGather).Seconds(size),
                CostOn(peak, "x=4", kAllGather).Seconds(size));
    }
    EXPECT_GT(chip.UsableMemoryBytes(), chip.memory_bytes / 10 * 9);
  }
}

}  // namespace
}  // namespace shardc::hardware
