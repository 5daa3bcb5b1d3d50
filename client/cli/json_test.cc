#include "client/cli/json.h"

#include <bit>
#include <cmath>
#include <cstdint>
#include <random>
#include <string>

#include "google/protobuf/json/json.h"
#include "gtest/gtest.h"
#include "shardc/v1/service.pb.h"

namespace shardc::client {
namespace {

void ExpectAsProtobufPrints(const google::protobuf::Message& message) {
  google::protobuf::json::PrintOptions options;
  options.add_whitespace = true;
  options.always_print_fields_with_no_presence = true;
  options.preserve_proto_field_names = true;
  std::string expected;
  ASSERT_TRUE(google::protobuf::json::MessageToJsonString(message, &expected, options).ok());
  EXPECT_EQ(Json(message), expected);
  options.always_print_fields_with_no_presence = false;
  expected.clear();
  ASSERT_TRUE(google::protobuf::json::MessageToJsonString(message, &expected, options).ok());
  EXPECT_EQ(JsonWithoutZeros(message), expected);
}

TEST(Json, PrintsEveryCharacterAsProtobufDoes) {
  v1::CompileResponse plan;
  plan.mutable_summary()->set_bytes_per_device(-5);
  plan.add_meshes()->add_device_ids(3);
  for (int c = 0; c < 128; ++c) {
    plan.add_arguments()->set_name(std::string(2, static_cast<char>(c)));
    ExpectAsProtobufPrints(plan);
    plan.clear_arguments();
  }
  plan.set_plan_digest("é\u2028");
  ExpectAsProtobufPrints(plan);
}

TEST(Json, PrintsEnumsAndFloatsAsProtobufDoes) {
  v1::CompileRequest request;
  ExpectAsProtobufPrints(request);
  request.mutable_overrides();
  request.add_parts(v1::PART_DIGEST);
  ExpectAsProtobufPrints(request);
  request.add_parts(static_cast<v1::Part>(1000));
  ExpectAsProtobufPrints(request);
  v1::InputRange range;
  for (const double real : {0.1, 1.0 / 3, -0.0, 1e15, 5e-324, -HUGE_VAL, std::nan("")}) {
    range.set_max(real);
    ExpectAsProtobufPrints(range);
  }
}

TEST(Json, PrintsRandomRealsAsProtobufDoes) {
  std::mt19937_64 random(1);
  v1::InputRange range;
  for (int i = 0; i < 2000; ++i) {
    range.set_min(std::bit_cast<double>(random()));
    range.set_max(static_cast<double>(random() % 100000) * std::pow(10.0, i % 40 - 20));
    ExpectAsProtobufPrints(range);
  }
}

TEST(Json, PrintsBytesAndUnsignedNumbersAsProtobufDoes) {
  v1::VerifyRequest request;
  request.set_seed(~uint64_t{0});
  request.mutable_program()->set_data("\xff\xfe?>");
  ExpectAsProtobufPrints(request);
}

TEST(Json, TextCannotEndAScriptOrSteerATerminal) {
  EXPECT_EQ(JsonWriter(0).Text("</a\x1b\xc2\x9b\x7f\xff").text(),
            R"("\u003c/a\u001b\u009b\u007f\ufffd")");
}

}  // namespace
}  // namespace shardc::client
