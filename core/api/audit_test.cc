#include <cstdint>
#include <fstream>
#include <iterator>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "core/api/api.h"
#include "core/base/limits.h"
#include "gmock/gmock.h"
#include "google/protobuf/text_format.h"
#include "gtest/gtest.h"

namespace shardc::api {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::StartsWith;

constexpr std::string_view kMesh = R"(overrides { mesh { spec: "x=2,y=4" } })";
constexpr std::string_view kTimed = R"(options { hardware { name: "h100" } })";

// On 8 devices. `entry` starts with the tile `a`, of 1,024 bytes.
std::string Module(std::string_view entry, std::string_view computations = "") {
  return absl::StrCat(R"(HloModule m, is_scheduled=true, num_partitions=8
add { l = f32[] parameter(0)  r = f32[] parameter(1)  ROOT s = f32[] add(l, r) }
)",
                      computations, "\nENTRY main {\n  a = f32[16,16]{1,0} parameter(0)\n", entry,
                      "\n}\n");
}

std::string AllReduce(std::string_view groups) {
  return absl::StrCat("f32[16,16] all-reduce(a), channel_id=1, replica_groups=", groups,
                      ", use_global_device_ids=true, to_apply=add");
}

absl::Status Call(std::string_view text, std::string_view more, v1::CompileResponse& plan,
                  const Limits& limits = {}) {
  v1::CompileRequest request;
  EXPECT_TRUE(google::protobuf::TextFormat::ParseFromString(more, &request)) << more;
  request.mutable_program()->set_data(text);
  Context context(limits);
  return Audit(request, context, plan);
}

v1::CompileResponse PlanOf(std::string_view text, std::string_view more = "") {
  v1::CompileResponse plan;
  EXPECT_EQ(Call(text, more, plan), absl::OkStatus());
  return plan;
}

// "LINE CODE: cause".
std::string ErrorOf(std::string_view text, std::string_view more = "", const Limits& limits = {}) {
  v1::CompileResponse plan;
  const v1::Diagnostic error = DiagnosticOf(Call(text, more, plan, limits));
  return absl::StrCat(error.location().line(), " ", error.code(), ": ", error.cause());
}

// "AXES BYTESxCOUNT" for each.
std::vector<std::string> Collectives(const v1::CompileResponse& plan) {
  std::vector<std::string> rows;
  for (const v1::Collective& c : plan.schedule().collectives()) {
    rows.push_back(
        absl::StrCat(absl::StrJoin(c.axes(), ","), " ", c.received_bytes(), "x", c.count()));
  }
  return rows;
}

std::vector<std::string> Warnings(const v1::CompileResponse& plan) {
  std::vector<std::string> codes;
  for (const v1::Diagnostic& warning : plan.diagnostics()) codes.push_back(warning.code());
  return codes;
}

std::string Sample(std::string_view name) {
  std::ifstream file(absl::StrCat("tests/compiled/", name));
  return {std::istreambuf_iterator<char>(file), {}};
}

TEST(Audit, NamesEverySpellingOfGroups) {
  for (const std::string_view groups :
       {"{{0,4},{1,5},{2,6},{3,7}}", "[4,2]<=[2,4]T(1,0)", "mesh['axis_0'=2,'axis_1'=4] {'axis_0'}",
        "mesh['axis_0'=8] {'axis_0':(1)2}",
        "mesh['axis_0'=4,'axis_1'=2], device_ids=([2,4]T(1,0)) {'axis_1'}",
        "mesh['axis_0'=4,'axis_1'=2], device_ids=(0,4,1,5,2,6,3,7) {'axis_1'}"}) {
    EXPECT_THAT(Collectives(PlanOf(Module("ROOT r = " + AllReduce(groups)), kMesh)),
                ElementsAre("x 1024x1"))
        << groups;
  }
  EXPECT_THAT(Collectives(PlanOf(Module("ROOT r = " + AllReduce("{}")), kMesh)),
              ElementsAre("x,y 1792x1"));
}

TEST(Audit, TakesTheUsersAxesFromTheModuleAndNotXlas) {
  const auto axes = [](std::string_view groups) {
    return Collectives(PlanOf(Module("ROOT r = " + AllReduce(groups))));
  };
  EXPECT_THAT(axes("mesh['data'=2,'model'=4] {'model'}"), ElementsAre("model 1536x1"));
  EXPECT_THAT(axes("mesh['axis_0'=2,'axis_1'=4] {'axis_1'}"), ElementsAre("_axis_1 1536x1"));
}

TEST(Audit, FollowsTheOrderOfTheMeshsDevices) {
  const std::string text = Module("ROOT r = " + AllReduce("[4,2]<=[8]"));
  EXPECT_THAT(Collectives(PlanOf(text, kMesh)), ElementsAre("y:(2)2 1024x1"));
  EXPECT_THAT(Collectives(PlanOf(text, R"(program { meshes {
                  spec: "x=2,y=4" device_ids: [0, 2, 4, 6, 1, 3, 5, 7] } })")),
              ElementsAre("x 1024x1"));
  EXPECT_THAT(ErrorOf(text, R"(overrides { mesh { spec: "x=4" } })"), HasSubstr("INVALID_MESH"));
}

TEST(Audit, SaysWhichShardingsItCannotTell) {
  const auto with = [](std::string_view sharding) {
    return absl::StrReplaceAll(Module("ROOT n = f32[16,16] negate(a)"),
                               {{"{1,0} parameter(0)", absl::StrCat(" parameter(0)", sharding)}});
  };
  for (const std::string_view sharding :
       {", sharding={devices=[4,1,2]<=[2,4]T(1,0) last_tile_dim_replicate}",
        ", sharding={mesh['x'=2,'y'=4], [{'y'}, {}]}"}) {
    const v1::CompileResponse plan = PlanOf(with(sharding), kMesh);
    EXPECT_EQ(plan.arguments(0).sharding().spec(), "P('y', None)") << sharding;
    EXPECT_EQ(plan.arguments(0).type(), "64x16xf32");
    EXPECT_TRUE(plan.results(0).sharding_unknown());
    EXPECT_EQ(plan.results(0).sharding().spec(), "?");
  }
  constexpr std::string_view kStated = R"(overrides { mesh { spec: "x=2,y=4" }
      arguments { select: "0" sharding { spec: "x" } } })";
  EXPECT_TRUE(PlanOf(with(""), kMesh).arguments(0).sharding_unknown());
  EXPECT_EQ(PlanOf(with(""), kStated).arguments(0).type(), "32x16xf32");
  EXPECT_THAT(ErrorOf(with(", sharding={replicated}"), kStated), HasSubstr("was compiled for"));
}

TEST(Audit, CountsLoopsAndTheDearestBranch) {
  const std::string computations = absl::StrCat(
      "go { a = f32[16,16] parameter(0)  ROOT t = pred[] constant(true) }\n"
      "idle { ROOT a = f32[16,16] parameter(0) }\n"
      "sum { a = f32[16,16] parameter(0)\n ROOT r = ",
      AllReduce("[4,2]<=[8]"), "\n}");
  const auto loop = [&](std::string_view config) {
    return Module(absl::StrCat("ROOT w = f32[16,16] while(a), condition=go, body=sum", config),
                  computations);
  };
  const auto bytes = [](const v1::CompileResponse& plan) {
    return plan.summary().bytes_per_device();
  };
  EXPECT_EQ(bytes(PlanOf(loop(R"(, backend_config={"known_trip_count":{"n":"5"}})"))), 5120);
  EXPECT_EQ(bytes(PlanOf(loop(R"(, backend_config={"known_trip_count":{}})"))), 0);
  const v1::CompileResponse open = PlanOf(loop(""));
  EXPECT_TRUE(open.summary().bytes_unknown());
  EXPECT_THAT(Warnings(open), ElementsAre("TRIP_COUNT_UNKNOWN"));
  EXPECT_EQ(bytes(PlanOf(loop(""), R"(overrides { trip_counts { select: "0" count: 3 } })")), 3072);
  EXPECT_EQ(
      bytes(PlanOf(Module("i = s32[] constant(0)\n ROOT c = f32[16,16] conditional(i, a, a, a), "
                          "branch_computations={idle, sum, sum}",
                          computations))),
      1024);
}

TEST(Audit, HidesOnlyWhatXlaStartedEarly) {
  const auto exposed = [](std::string_view config, bool product_between) {
    const std::string product =
        "big = f32[4096,4096] parameter(1)\n"
        "p = f32[4096,4096] dot(big, big), lhs_contracting_dims={1}, rhs_contracting_dims={0}\n";
    const std::string text = Module(absl::StrCat(
        "s = (f32[16,16], f32[128,16]) all-gather-start(a), channel_id=1, "
        "replica_groups=[1,8]<=[8], "
        "dimensions={0}, use_global_device_ids=true",
        config, "\n", product_between ? product : "", "d = f32[128,16] all-gather-done(s)\n",
        product_between ? "" : product, "ROOT t = (f32[128,16], f32[4096,4096]) tuple(d, p)"));
    const v1::Timing timing = PlanOf(text, kTimed).summary().timing();
    return timing.exposed_seconds() / timing.communication_seconds();
  };
  EXPECT_EQ(exposed("", true), 0);
  EXPECT_DOUBLE_EQ(exposed("", false), 1);
  EXPECT_DOUBLE_EQ(
      exposed(R"(, backend_config={"collective_backend_config":{"is_sync":true}})", true), 1);
}

TEST(Audit, RunsACombinedCollectiveOnceAndKeepsEachMembersLine) {
  const v1::CompileResponse plan = PlanOf(Module(R"(
      r = (f32[16,16], /*index=1*/f32[16,16]) all-reduce(a, a), channel_id=1, replica_groups={}, use_global_device_ids=true, to_apply=add, metadata={op_name="jit(f)/mlp/dot_general" source_file="m.py" source_line=3}
      ROOT g = f32[16,16] get-tuple-element(r), index=1, metadata={op_name="jit(f)/psum" source_file="m.py" source_line=7})"),
                                          kTimed);
  const auto& collectives = plan.schedule().collectives();
  ASSERT_EQ(collectives.size(), 2);
  EXPECT_EQ(collectives[1].combined_with(), 0);
  EXPECT_TRUE(collectives[1].has_combined_with());
  EXPECT_EQ(collectives[0].combiner(), v1::COMBINER_SUM);
  EXPECT_EQ(collectives[0].location().origin().short_scope(), "mlp");
  EXPECT_EQ(collectives[0].reason(), v1::REASON_CHOSEN_BY_XLA);
  EXPECT_EQ(collectives[1].location().origin().line(), 7);
  EXPECT_EQ(collectives[1].reason(), v1::REASON_WRITTEN_BY_USER);
}

TEST(Audit, ReadsWrappersAndSends) {
  const std::string wrapped = absl::StrCat(
      "wrapped { a = f32[16,16] parameter(0)\n ROOT r = ", AllReduce("[4,2]<=[2,4]T(1,0)"), "\n}");
  const v1::CompileResponse plan = PlanOf(Module(R"(
      s = ((f32[16,16]), f32[16,16], u32[]) async-start(a), calls=wrapped
      u = ((f32[16,16]), f32[16,16], u32[]) async-update(s)
      d = f32[16,16] async-done(u)
      k = token[] after-all()
      out = (f32[16,16], u32[], token[]) send(d, k), channel_id=2, frontend_attributes={_xla_send_recv_source_target_pairs={{0,1},{1,2}}}
      in = (f32[16,16], u32[], token[]) recv(k), channel_id=2, frontend_attributes={_xla_send_recv_source_target_pairs="{{0,1},{1,2}}"}
      sent = token[] send-done(out), channel_id=2
      host = (f32[16,16], u32[], token[]) recv(k), channel_id=3, is_host_transfer=true
      ROOT got = (f32[16,16], token[]) recv-done(in), channel_id=2)",
                                                 wrapped),
                                          kMesh);
  EXPECT_THAT(Collectives(plan), ElementsAre("x 1024x1", "y 1024x1"));
  EXPECT_THAT(plan.schedule().collectives(1).waits_for(), ElementsAre(0));
}

TEST(Audit, ReadsTheFormsOfTpus) {
  const v1::CompileResponse plan = PlanOf(Sample("tpu_forms.hlo"), R"(
      overrides { mesh { spec: "x=4" } } options { hardware { name: "tpu-v5p" } })");
  EXPECT_THAT(Collectives(plan), ElementsAre("x 38400x1", "x 65536x3", "x 19200x1"));
  EXPECT_EQ(plan.schedule().collectives(2).kind(), v1::COLLECTIVE_KIND_REDUCE_SCATTER);
  EXPECT_LT(plan.schedule().collectives(0).exposed_seconds(),
            plan.schedule().collectives(0).duration_seconds());
  EXPECT_EQ(plan.summary().flops_per_device(), 2 * 4 * 32 * 256 * (32 + 100));
  EXPECT_EQ(plan.arguments(0).name(), "params['w']");
  // Its 100 columns are padded to 128.
  EXPECT_EQ(plan.summary().memory().argument_bytes(), 2 * (64 * 128 + 4 * 32 * 256));
  EXPECT_TRUE(plan.summary().exact());
  EXPECT_THAT(Warnings(plan), IsEmpty());
}

TEST(Audit, CountsLibraryCallsAsTheOpsThatTheyReplace) {
  const auto flops = [](std::string_view entry) {
    const v1::Summary summary = PlanOf(Module(entry)).summary();
    EXPECT_TRUE(summary.exact() && !summary.has_kernel_flops_per_device()) << entry;
    return summary.flops_per_device();
  };
  EXPECT_EQ(
      flops(
          R"(ROOT g = (f32[16,16], s8[64]) custom-call(a, a), custom_call_target="__cublas$gemm", backend_config={"gemm_backend_config":{"dot_dimension_numbers":{"lhs_contracting_dimensions":["1"],"rhs_contracting_dimensions":["0"]}}})"),
      2 * 16 * 16 * 16);
  const auto convolution = [&](std::string_view call, std::string_view target) {
    return flops(
        absl::StrCat("x = f32[2,8,4] parameter(1)  w = f32[6,3,4] parameter(2)  "
                     "y = f32[2,6,6] parameter(3)\n ROOT c = ",
                     call, ", window={size=3}, dim_labels=b0f_o0i->b0f, ",
                     "custom_call_target=\"__cudnn$conv", target, "\""));
  };
  constexpr int64_t kForward = int64_t{2} * (2 * 6 * 6) * (3 * 4);
  EXPECT_EQ(convolution("(f32[2,6,6], u8[0]) custom-call(x, w)", "Forward"), kForward);
  EXPECT_EQ(convolution("(f32[2,8,4], u8[0]) custom-call(y, w)", "BackwardInput"), kForward);
  EXPECT_EQ(convolution("(f32[6,3,4], u8[0]) custom-call(x, y)", "BackwardFilter"), kForward);
}

TEST(Audit, MarksWhatItCannotCount) {
  const std::string kernel =
      Module(R"(ROOT k = f32[16,16] custom-call(a), custom_call_target="mine")");
  EXPECT_TRUE(PlanOf(kernel).summary().flops_unknown());
  EXPECT_THAT(Warnings(PlanOf(kernel)), ElementsAre("WORK_NOT_COUNTED"));
  EXPECT_EQ(PlanOf(kernel, R"(overrides { kernels { select: "mine" flops: "3*a0" } })")
                .summary()
                .flops_per_device(),
            48);
  const v1::CompileResponse remote = PlanOf(Module(
      R"(ROOT k = f32[16,16] custom-call(a), custom_call_target="tpu_custom_call", backend_config={"custom_call_config":{"has_communication":true}})"));
  EXPECT_TRUE(remote.summary().bytes_unknown());
  const v1::CompileResponse early = PlanOf(
      absl::StrReplaceAll(Module("ROOT r = " + AllReduce("{}")), {{" is_scheduled=true,", ""}}));
  EXPECT_THAT(Warnings(early), ElementsAre("NOT_SCHEDULED"));
  EXPECT_TRUE(early.summary().memory().bytes_unknown());
}

TEST(Audit, AFusionTouchesOnlyWhatItPicksOrChanges) {
  const auto summary = [](std::string_view root, std::string_view result) {
    return PlanOf(absl::StrCat("HloModule m, is_scheduled=true, input_output_alias={ {}: (0, {}, "
                               "may-alias) }\n",
                               "f { all = f32[4096,65536] parameter(0)  row = f32[1,65536] "
                               "parameter(1)  i = s32[] constant(0)\n ROOT r = ",
                               result, " ", root, "\n}\n",
                               "ENTRY e { all = f32[4096,65536] parameter(0)  row = f32[1,65536] "
                               "parameter(1)\n ROOT r = ",
                               result, " fusion(all, row), kind=kLoop, calls=f\n}"),
                  kTimed)
        .summary();
  };
  const double whole = summary("negate(all)", "f32[4096,65536]").timing().step_seconds();
  const v1::Summary update = summary("dynamic-update-slice(all, row, i, i)", "f32[4096,65536]");
  EXPECT_LT(update.timing().step_seconds(), whole / 20);
  EXPECT_EQ(update.peak_memory_bytes(), int64_t{4} * 4097 * 65536);
  EXPECT_LT(summary("dynamic-slice(all, i, i)", "f32[1,65536]").timing().step_seconds(),
            whole / 20);
}

TEST(Audit, RefusesDamageAtItsLine) {
  const std::string good = Module("ROOT r = " + AllReduce("{{0,1,2,3},{4,5,6,7}}"));
  const auto with = [&](std::string_view old, std::string_view changed) {
    return ErrorOf(absl::StrReplaceAll(good, {{old, changed}}));
  };
  EXPECT_THAT(with("all-reduce", "all-redce"), StartsWith("6 UNSUPPORTED_HLO"));
  EXPECT_THAT(with("replica_groups", "replica_grups"), StartsWith("6 INVALID_HLO"));
  EXPECT_THAT(with(",{4,5,6,7}", ""), StartsWith("6 INVALID_HLO: the groups hold 4 of 8"));
  EXPECT_THAT(with("6,7", "6,6"), StartsWith("6 INVALID_HLO: device 6 is listed twice"));
  EXPECT_THAT(with("6,7", "6,8"), StartsWith("6 INVALID_HLO: device 8"));
  EXPECT_THAT(with("f32[16,16]{1,0}", "f32[16,1]{1,0}"),
              StartsWith("6 INVALID_HLO: in groups of 4"));
  EXPECT_THAT(with("(a)", "(b)"), StartsWith("6 INVALID_HLO: `b` is used"));
  EXPECT_THAT(with("to_apply=add", "to_apply=main"), StartsWith("6 INVALID_HLO: no computation"));
  EXPECT_THAT(with("ROOT r", "r"), StartsWith("4 INVALID_HLO: the computation has no ROOT"));
  EXPECT_THAT(ErrorOf(good + good), StartsWith("8 SEVERAL_MODULES"));
}

TEST(Audit, RefusesEveryCut) {
  const std::string text = Sample("tpu_forms.hlo");
  ASSERT_GT(text.size(), 1000);
  for (size_t size = 1; size < text.rfind('}'); size += 7) {
    v1::CompileResponse plan;
    const absl::Status status = Call(text.substr(0, size), "", plan);
    ASSERT_TRUE(absl::IsInvalidArgument(status)) << size << ": " << status;
    EXPECT_GT(DiagnosticOf(status).location().line(), 0) << size;
  }
}

TEST(Audit, BoundsItsWork) {
  const auto calls = [](int levels, std::string_view twice) {
    std::string text = "f0 { ROOT a = f32[16,16] parameter(0) }\n";
    for (int i = 1; i <= levels; ++i) {
      const std::string call = absl::StrCat(" = f32[16,16] call(a), to_apply=f", i - 1, "\n");
      absl::StrAppend(&text, "f", i, " { a = f32[16,16] parameter(0)\n",
                      twice.empty() ? "" : absl::StrCat(twice, call), "ROOT r", call, "}\n");
    }
    return Module(absl::StrCat("ROOT r = f32[16,16] call(a), to_apply=f", levels), text);
  };
  EXPECT_THAT(ErrorOf(calls(60, "b"), "", {.max_ops = 10'000}), HasSubstr("TOO_MANY_OPS"));
  EXPECT_THAT(ErrorOf(calls(200, "")), HasSubstr("NESTING_TOO_DEEP"));
  EXPECT_THAT(ErrorOf(Module("ROOT r = " + std::string(5000, '('))), HasSubstr("NESTING_TOO_DEEP"));
  EXPECT_THAT(ErrorOf(Module("ROOT r = " + AllReduce("[1,4000000000]<=[4000000000]"))),
              HasSubstr("TOO_MANY_DEVICES"));
}

TEST(Audit, RefusesWhatIsForPlanning) {
  const std::string text = Module("ROOT r = f32[16,16] negate(a)");
  for (const std::string_view more : {"options { no_search: true }", "parts: PART_STABLEHLO"}) {
    EXPECT_THAT(ErrorOf(text, more), HasSubstr("INVALID_REQUEST")) << more;
  }
}

}  // namespace
}  // namespace shardc::api
