#include "client/client.h"

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <thread>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "absl/time/time.h"
#include "client/program_builder.h"
#include "core/base/limits.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "server/server.h"

namespace shardc::client {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

// The product's contracted dimension is split over x.
v1::CompileRequest Matmul() {
  v1::CompileRequest request;
  ProgramBuilder program(*request.mutable_program());
  program.AddMesh({{"x", 2}, {"y", 2}});
  FunctionBuilder main = program.AddFunction("main");
  const std::string a = main.AddArgument("a", "8x16xf32", "P(None, 'x')");
  const std::string b = main.AddArgument("b", "16x32xf32", "P('x', None)");
  main.Return(main.AddEinsum("mk,kn->mn", {a, b}).AddResult());
  return request;
}

constexpr int kCalls = 60;

// Makes the calls 0 to kCalls - 1, several at a time.
void InThreads(const std::function<void(int)>& call) {
  constexpr int kThreads = 4;
  std::vector<std::jthread> threads;
  for (int first = 0; first < kThreads; ++first) {
    threads.emplace_back([&call, first] {
      for (int i = first; i < kCalls; i += kThreads) call(i);
    });
  }
}

// Every test runs in process, and against a server on loopback.
class ClientTest : public testing::TestWithParam<bool> {
 protected:
  void SetUp() override {
    if (!GetParam()) return;
    auto started = server::Server::Start({.address = "127.0.0.1:0", .log_requests = false});
    ASSERT_TRUE(started.ok()) << started.status();
    server_ = *std::move(started);
  }

  std::unique_ptr<Client> NewClient(const ClientOptions& options = {}) const {
    return GetParam() ? Client::Connect(server_->address(), options) : Client::InProcess(options);
  }

  v1::CompileResponse Compile(const v1::CompileRequest& request) const {
    v1::CompileResponse plan;
    EXPECT_EQ(NewClient()->Compile(request, plan), absl::OkStatus());
    return plan;
  }

  absl::Status ErrorOf(const v1::CompileRequest& request) const {
    v1::CompileResponse plan;
    return NewClient()->Compile(request, plan);
  }

  void ExpectVerified(const v1::CompileRequest& compiled) const {
    v1::VerifyRequest request;
    *request.mutable_program() = compiled.program();
    v1::VerifyResponse outcome;
    ASSERT_EQ(NewClient()->Verify(request, outcome), absl::OkStatus());
    EXPECT_EQ(outcome.verdict(), v1::VERDICT_PASSED) << outcome.reason().cause();
  }

 private:
  std::unique_ptr<server::Server> server_;
};

INSTANTIATE_TEST_SUITE_P(, ClientTest, testing::Bool(),
                         [](const auto& info) { return info.param ? "Remote" : "InProcess"; });

TEST_P(ClientTest, SplitContractionCostsOneAllReduce) {
  const v1::CompileResponse plan = Compile(Matmul());
  ASSERT_EQ(plan.schedule().collectives_size(), 1);
  const v1::Collective& collective = plan.schedule().collectives(0);
  EXPECT_EQ(collective.kind(), v1::COLLECTIVE_KIND_ALL_REDUCE);
  EXPECT_THAT(collective.axes(), ElementsAre("x"));
  EXPECT_EQ(collective.location().field(), "program.functions[0].ops[0]");
  EXPECT_EQ(plan.results(0).sharding().spec(), "P(None, None)");
  ExpectVerified(Matmul());
}

TEST_P(ClientTest, ChecksAPlanAndComparesTwo) {
  v1::DiffRequest plans;
  *plans.mutable_old() = Compile(Matmul());
  v1::CompileRequest wider = Matmul();
  wider.mutable_overrides()->mutable_mesh()->set_spec("x=4,y=1");
  wider.mutable_checks()->set_max_bytes(plans.old().summary().bytes_per_device());
  *plans.mutable_new_() = Compile(wider);
  ASSERT_EQ(plans.new_().violations_size(), 1);
  EXPECT_EQ(plans.new_().violations(0).code(), "OVER_BUDGET");
  v1::DiffResponse diff;
  ASSERT_EQ(NewClient()->Diff(plans, diff), absl::OkStatus());
  EXPECT_TRUE(diff.mesh().changed());
  EXPECT_EQ(diff.summary().bytes_per_device().change(), 512);
}

TEST_P(ClientTest, BuildsRegionsThatUseOuterValues) {
  v1::CompileRequest request;
  ProgramBuilder program(*request.mutable_program());
  program.AddMesh({{"x", 4}});
  FunctionBuilder main = program.AddFunction("main");
  const std::string rows = main.AddArgument("rows", "8x4xf32", "P('x')");
  const std::string one = main.AddConstant("i32", "1");
  OpBuilder loop = main.AddOp("while", {one, main.AddConstant("4xf32", "0.0")});
  loop.SetRegions({"more", "step"}).AddResult();
  main.Return(loop.AddResult());

  FunctionBuilder more = program.AddFunction("more");
  more.AddArgument("i");
  more.AddArgument("total");
  more.Return(more.AddOp("compare", {"i", more.AddConstant("i32", "4")})
                  .SetWord("comparison_direction", "LT")
                  .AddResult());

  FunctionBuilder step = program.AddFunction("step");
  step.AddArgument("i");
  step.AddArgument("total");
  const std::string scale = step.AddOp("broadcast_in_dim", {"total"})
                                .SetInts("broadcast_dimensions", {1})
                                .AddResult("8x4xf32");
  const std::string terms =
      step.AddOp("tanh", {step.AddOp("add", {rows, scale}).AddResult()}).AddResult();
  step.Return(step.AddOp("add", {"i", one}).AddResult());
  step.Return(step.AddOp("reduce", {terms, step.AddConstant("f32", "0.0")})
                  .SetInts("dimensions", {0})
                  .SetRegions({"add"})
                  .AddResult());

  const v1::CompileResponse plan = Compile(request);
  ASSERT_EQ(plan.schedule().loops_size(), 1);
  EXPECT_EQ(plan.schedule().loops(0).trip_count(), 3);
  ExpectVerified(request);
}

TEST_P(ClientTest, InfersTheTypesAroundAManualRegion) {
  v1::CompileRequest request;
  request.add_parts(v1::PART_VALUES);
  ProgramBuilder program(*request.mutable_program());
  program.AddMesh({{"x", 4}});
  FunctionBuilder main = program.AddFunction("main");
  main.Return(main.AddOp("manual_computation", {main.AddArgument("whole", "8xf32")})
                  .SetManualAxes({"x"})
                  .SetRegions({"body"})
                  .AddResult("", "P('x')"));
  FunctionBuilder body = program.AddFunction("body");
  body.Return(body.AddOp("negate", {body.AddArgument("piece", "", "P('x')")}).AddResult());

  std::vector<std::string> values;
  for (const v1::CompileResponse plan = Compile(request); const auto& value : plan.values()) {
    values.push_back(absl::StrCat(value.type(), value.varying_axes().empty() ? "" : " varies"));
  }
  EXPECT_THAT(values, ElementsAre("8xf32", "2xf32 varies", "2xf32 varies", "8xf32"));
}

TEST_P(ClientTest, ACustomOpBringsItsOwnRule) {
  v1::CompileRequest request;
  ProgramBuilder program(*request.mutable_program());
  program.AddMesh({{"x", 2}});
  FunctionBuilder main = program.AddFunction("main");
  main.Return(main.AddOp("custom_call", {main.AddArgument("a", "8x4xf32", "P('x')")})
                  .SetText("call_target_name", "flip")
                  .SetRule("([i, j])->([j, i])")
                  .AddResult("4x8xf32"));

  const v1::CompileResponse plan = Compile(request);
  ASSERT_EQ(plan.results_size(), 1);
  EXPECT_EQ(plan.results(0).sharding().spec(), "P(None, 'x')");
  EXPECT_EQ(plan.summary().bytes_per_device(), 0);
}

TEST_P(ClientTest, RepliesHoldOnlyThePartsAskedFor) {
  v1::CompileRequest request = Matmul();
  request.add_parts(v1::PART_STABLEHLO);
  const v1::CompileResponse plan = Compile(request);
  EXPECT_THAT(plan.stablehlo(), HasSubstr("sdy.manual_computation"));
  EXPECT_EQ(plan.summary().collective_count(), 1);
  EXPECT_FALSE(plan.has_schedule());
  EXPECT_TRUE(plan.results().empty());
}

TEST_P(ClientTest, AnErrorHasItsCodeAndField) {
  v1::CompileRequest request = Matmul();
  request.mutable_program()->mutable_functions(0)->mutable_ops(0)->set_operands(1, "nothing");
  const absl::Status error = ErrorOf(request);
  EXPECT_EQ(error.code(), absl::StatusCode::kInvalidArgument);
  EXPECT_EQ(api::DiagnosticOf(error).code(), "UNDEFINED_VALUE");
  EXPECT_EQ(api::DiagnosticOf(error).location().field(), "program.functions[0].ops[0].operands[1]");
}

TEST_P(ClientTest, ALongErrorIsClippedBetweenCharacters) {
  std::string name;
  for (int i = 0; i < 20'000; ++i) name += "é";
  v1::CompileRequest request = Matmul();
  request.mutable_program()->mutable_functions(0)->mutable_ops(0)->set_operands(1, name);
  const absl::Status error = ErrorOf(request);
  EXPECT_EQ(error.code(), absl::StatusCode::kInvalidArgument);
  EXPECT_LT(error.message().size(), 1200);
  EXPECT_THAT(api::DiagnosticOf(error).cause(), HasSubstr("é ... é"));
}

TEST_P(ClientTest, RefusesWhatANewerClientAsks) {
  v1::CompileRequest with_field = Matmul();
  with_field.mutable_options()->mutable_unknown_fields()->AddVarint(99, 1);
  EXPECT_EQ(api::DiagnosticOf(ErrorOf(with_field)).code(), "UNKNOWN_FIELD");
  EXPECT_EQ(api::DiagnosticOf(ErrorOf(with_field)).location().field(), "options");

  v1::CompileRequest with_value = Matmul();
  with_value.add_parts(static_cast<v1::Part>(99));
  EXPECT_EQ(api::DiagnosticOf(ErrorOf(with_value)).code(), "UNKNOWN_FIELD");
}

TEST_P(ClientTest, RefusesAnExponentialCallTree) {
  v1::CompileRequest request;
  ProgramBuilder program(*request.mutable_program());
  for (int level = 0; level < 60; ++level) {
    FunctionBuilder function = program.AddFunction(absl::StrCat("f", level));
    for (int i = 0; i < 2; ++i) function.AddOp("call").SetRegions({absl::StrCat("f", level + 1)});
  }
  program.AddFunction("f60");
  EXPECT_EQ(api::DiagnosticOf(ErrorOf(request)).code(), "TOO_MANY_OPS");
}

TEST_P(ClientTest, StopsAtItsTimeout) {
  v1::CompileResponse plan;
  EXPECT_EQ(NewClient({.timeout = absl::ZeroDuration()})->Compile(Matmul(), plan).code(),
            absl::StatusCode::kDeadlineExceeded);
}

TEST_P(ClientTest, ConcurrentCallsGetTheSameBytes) {
  const std::string expected = Compile(Matmul()).SerializeAsString();
  const std::unique_ptr<Client> client = NewClient({.remote = {.gzip = true}});
  InThreads([&](int) {
    v1::CompileResponse plan;
    EXPECT_EQ(client->Compile(Matmul(), plan), absl::OkStatus());
    EXPECT_EQ(plan.SerializeAsString(), expected);
  });
}

// Two replicas that tell themselves apart by a limit, and have no queue.
class ReplicasTest : public testing::Test {
 protected:
  void SetUp() override {
    for (const int rank : {10, 20}) {
      auto started = server::Server::Start({.address = "127.0.0.1:0",
                                            .limits = {.max_rank = rank},
                                            .workers = 1,
                                            .max_queue = 0,
                                            .log_requests = false});
      ASSERT_TRUE(started.ok()) << started.status();
      servers_.push_back(*std::move(started));
    }
  }

  std::unique_ptr<Client> NewClient(const ClientOptions& options = {}) const {
    return Client::Connect(servers_[0]->address() + "," + servers_[1]->address(), options);
  }

  std::vector<std::unique_ptr<server::Server>> servers_;
};

TEST_F(ReplicasTest, TakeCallsInTurn) {
  const std::unique_ptr<Client> client = NewClient();
  const auto who = [&] {
    v1::GetCapabilitiesResponse response;
    EXPECT_EQ(client->GetCapabilities(response), absl::OkStatus());
    return response.limits().max_rank();
  };
  for (const int64_t first = who(); who() == first;) continue;  // Until both are connected.
  for (int i = 0; i < 5; ++i) EXPECT_EQ(who() + who(), 30);
}

TEST_F(ReplicasTest, SheddingDeadlinesAndADrainFailNoOtherCall) {
  const std::unique_ptr<Client> patient = NewClient({.remote = {.retries = 1000}});
  const std::unique_ptr<Client> hasty = NewClient({.timeout = absl::Milliseconds(2)});
  InThreads([&](int call) {
    v1::CompileResponse plan;
    hasty->Compile(Matmul(), plan).IgnoreError();
    EXPECT_EQ(patient->Compile(Matmul(), plan), absl::OkStatus());
    if (call == kCalls / 2) servers_[0]->Drain(absl::ZeroDuration(), absl::Seconds(60));
  });
}

TEST(TlsTest, BadFilesFailEveryCall) {
  const ClientOptions options = {.remote = {.tls_paths = {.ca = testing::TempDir() + "missing"}}};
  v1::GetCapabilitiesResponse response;
  const absl::Status error = Client::Connect("127.0.0.1:0", options)->GetCapabilities(response);
  EXPECT_EQ(api::DiagnosticOf(error).code(), "INVALID_TLS");
}

}  // namespace
}  // namespace shardc::client
