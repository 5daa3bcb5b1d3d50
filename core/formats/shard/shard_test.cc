// Reads, plans and exports programs in the mesh and shard dialects.
#include "core/formats/export/shard.h"

#include <gmock/gmock.h>
#include <google/protobuf/struct.pb.h>
#include <google/protobuf/util/json_util.h>
#include <gtest/gtest.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <set>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "core/check/check.h"
#include "core/check/verify/verify.h"
#include "core/cost/schedule/schedule.h"
#include "tests/support/plan_text.h"

namespace shardc {
namespace {

using ::google::protobuf::ListValue;
using ::google::protobuf::Struct;
using ::testing::HasSubstr;

std::set<std::string> ProgramsIn(const std::string& folder) {
  std::set<std::string> paths;
  for (const auto& entry : std::filesystem::directory_iterator(folder)) {
    if (entry.path().extension() == ".mlir") paths.insert(entry.path());
  }
  return paths;
}

std::string Axes(const ListValue& names) {
  return absl::StrJoin(names.values(), ", ", [](std::string* out, const auto& name) {
    out->append(name.string_value());
  });
}

void ExpectSide(const DeviceProgram& plan, const std::vector<TileId>& tiles, const Struct& expected,
                const std::string& side) {
  const Struct* unreduced = expected.fields().contains("unreduced")
                                ? &expected.fields().at("unreduced").struct_value()
                                : nullptr;
  for (size_t i = 0; i < tiles.size(); ++i) {
    SCOPED_TRACE(absl::StrCat(side, " ", i));
    const Sharding& sharding = plan.program.tables()[plan.tiles[tiles[i]].sharding];
    const auto entry = [&](const Struct& fields) {
      return fields.fields().at(side).list_value().values(i).list_value();
    };
    for (int d = 0; expected.fields().contains(side) && d < sharding.rank(); ++d) {
      EXPECT_EQ(AxisNames(plan.program.meshes(), sharding.dim(d)),
                Axes(entry(expected).values(d).list_value()));
    }
    if (unreduced != nullptr && !unreduced->fields().contains(side)) continue;
    EXPECT_EQ(AxisNames(plan.program.meshes(), sharding.unreduced()),
              unreduced == nullptr ? "" : Axes(entry(*unreduced)));
    if (sharding.unreduced().empty() || unreduced == nullptr) continue;
    EXPECT_EQ(CombinerName(sharding.combiner()),
              unreduced->fields().at("reduction").string_value());
  }
}

TEST(ShardDialect, MeetsEveryExpectation) {
  const std::set<std::string> paths = ProgramsIn("tests/mlir_mesh");
  EXPECT_EQ(paths.size(), 31);
  for (const std::string& path : paths) {
    SCOPED_TRACE(path);
    const std::string text = FileText(path);
    const absl::StatusOr<DeviceProgram> plan = PlanText(text);
    EXPECT_EQ(plan.status(), absl::OkStatus());
    if (!plan.ok()) continue;
    Context context;
    EXPECT_EQ(CheckLayouts(*plan, context), absl::OkStatus());
    Struct expected;
    ASSERT_TRUE(google::protobuf::util::JsonStringToMessage(
                    FileText(path.substr(0, path.size() - 4) + "expect.json"), &expected)
                    .ok());
    ExpectSide(*plan, plan->arguments, expected, "arguments");
    ExpectSide(*plan, plan->results, expected, "results");
    const Figure bytes = BuildSchedule(*plan, context)->totals.bytes;
    EXPECT_EQ(bytes.exact, expected.fields().contains("max_bytes_per_device"));
    if (bytes.exact)
      EXPECT_LE(bytes.value, expected.fields().at("max_bytes_per_device").number_value());
  }
}

std::set<std::string> AllPrograms() {
  std::set<std::string> paths = ProgramsIn("tests/mlir_mesh");
  paths.merge(ProgramsIn("core/formats/shard/testdata"));
  return paths;
}

TEST(ShardDialect, PlansComputeWhatTheProgramsDo) {
  for (const std::string& path : AllPrograms()) {
    const std::string text = FileText(path);
    Context context;
    const absl::StatusOr<Verdict> verdict =
        Verify(*ReadText(text, context), *PlanText(text), {.dynamic_size = 6}, context);
    ASSERT_EQ(verdict.status(), absl::OkStatus()) << path;
    EXPECT_NE(verdict->outcome, Outcome::kMismatch) << path << ": " << verdict->reason.cause;
  }
}

// Each program's export, with MLIR's separator between them.
std::string AllExports() {
  std::vector<std::string> exports;
  for (const std::string& path : AllPrograms()) {
    const std::string text = FileText(path);
    const absl::StatusOr<DeviceProgram> plan = PlanText(text);
    Context context;
    EXPECT_EQ(plan.ok() ? CheckLayouts(*plan, context) : plan.status(), absl::OkStatus()) << path;
    const absl::StatusOr<std::string> exported = plan.ok() ? ExportShard(*plan, context) : "";
    EXPECT_EQ(exported.status(), absl::OkStatus()) << path;
    exports.push_back(exported.value_or(""));
  }
  return absl::StrJoin(exports, "// -----\n");
}

TEST(ShardDialect, ExportsWhatMlirVerifies) {
  const std::string path = ::testing::TempDir() + "/exports.mlir";
  std::ofstream(path) << AllExports();
  if (std::getenv("CI") == nullptr && std::system("command -v mlir-opt-22 >/dev/null") != 0)
    GTEST_SKIP() << "mlir-opt-22 is not installed";
  EXPECT_EQ(
      std::system(absl::StrCat("mlir-opt-22 --split-input-file -o /dev/null '", path, "'").c_str()),
      0);
}

TEST(ShardDialect, AnExportReadsBackWithTheSameBytes) {
  for (const char* name : {"mlp_weight_stationary", "linalg_generic_matmul",
                           "reshard_axis_to_major", "partial_max_reduce"}) {
    const std::string text = FileText(absl::StrCat("tests/mlir_mesh/", name, ".mlir"));
    Context context;
    const DeviceProgram plan = *PlanText(text);
    const std::string exported = *ExportShard(plan, context);
    const absl::StatusOr<DeviceProgram> again = PlanText(exported);
    ASSERT_EQ(again.status(), absl::OkStatus()) << exported;
    EXPECT_EQ(BuildSchedule(*again, context)->totals.bytes.value,
              BuildSchedule(plan, context)->totals.bytes.value);
  }
}

TEST(ShardDialect, SchedulesExplicitCollectives) {
  const std::string text = FileText("core/formats/shard/testdata/collectives.mlir");
  const absl::StatusOr<DeviceProgram> plan = PlanText(text);
  ASSERT_EQ(plan.status(), absl::OkStatus());
  Context context;
  const Schedule schedule = *BuildSchedule(*plan, context);
  std::vector<std::string> transfers;
  for (const Transfer& transfer : schedule.transfers) {
    EXPECT_EQ(transfer.reason, Reason::kWrittenByUser);
    transfers.push_back(absl::StrCat(AxisNames(plan->program.meshes(), transfer.axes), ": ",
                                     transfer.received_bytes.value));
  }
  EXPECT_THAT(transfers, ::testing::ElementsAre("1, 0: 896", "1: 768", "0: 64", "1: 96", "1: 128",
                                                "0: 128", "1: 192"));
  EXPECT_EQ(FormatType(plan->program.type(plan->program.main().arguments[0])), "8x4xf32");
}

TEST(ShardDialect, SaysWhatIsWrongAndWhere) {
  const struct {
    const char *op, *message;
  } kCases[] = {
      {"mesh.shard %x to <@m, [[2]]> : T", "has no axis 2"},
      {"mesh.shard %x to <@other, [[0]]> : T", "there is no mesh `other`"},
      {"mesh.shard %x to <@m, [[0], [0]]> : T", "used in both dimension 0 and dimension 1"},
      {"mesh.shard %x to <@m, [[], [], [0]]> : T", "has 3 dimensions but the value has 2"},
      {"mesh.shard %x to <@m, [[0]], partial = average[1]> : T", "reduces by `average`"},
      {"mesh.shard %x to %x : T", "has no sharding"},
      {"mesh.sharding @m split_axes = [[0]] halo_sizes = [1, 1] : !mesh.sharding", "gives halos"},
      {"tosa.abs %x : (tensor<4xf32>) -> T", "the op's type says (4xf32)"},
      {"tosa.add %x : (T) -> T", "has 1 operands"},
      {"tosa.conv2d %x : (T) -> T", "is not among the ops"},
      {"linalg.matmul ins(%x : T) outs(%x : T) -> T", "wrong number of operands"},
      {"linalg.generic {indexing_maps = [affine_map<(i, j) -> (i + j, j)>]} outs(%x : T)",
       "computes an index"},
      {"mesh.all_gather %x on @m mesh_axes = [0] gather_axis = 2 : T -> T", "names dimension 2"},
      {"mesh.all_gather %x on @m mesh_axes = [0] gather_axis = 0 : T -> T",
       "gives 8x6xf32, not 4x6xf32"},
  };
  for (const auto& c : kCases) {
    const std::string text = absl::StrReplaceAll(
        absl::StrCat("mesh.mesh @m(shape = 2x3)\nfunc.func @f(%x: T) {\n%y = ", c.op,
                     "\nreturn\n}"),
        {{"T", "tensor<4x6xf32>"}});
    const Diagnostic error = ToDiagnostic(PlanText(text).status());
    EXPECT_THAT(error.cause, HasSubstr(c.message));
    EXPECT_EQ(error.place.line, 3) << c.op;
  }
}

TEST(ShardDialect, NeedsNoMesh) {
  EXPECT_EQ(
      PlanText("func.func @f(%x: f32) -> f32 { %y = math.exp %x : f32 return %y : f32 }").status(),
      absl::OkStatus());
}

TEST(ShardDialect, RefusesEveryTruncatedText) {
  for (const std::string& path : ProgramsIn("core/formats/shard/testdata")) {
    const std::string text = FileText(path);
    for (size_t size = text.find("func.func"); size + 2 < text.size(); size += 7) {
      EXPECT_TRUE(absl::IsInvalidArgument(PlanText(text.substr(0, size)).status()) ||
                  absl::IsUnimplemented(PlanText(text.substr(0, size)).status()))
          << size;
    }
  }
}

}  // namespace
}  // namespace shardc
