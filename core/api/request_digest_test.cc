#include <openssl/sha.h>

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "core/api/api.h"
#include "google/protobuf/descriptor.h"
#include "google/protobuf/text_format.h"
#include "gtest/gtest.h"

namespace shardc::api {
namespace {

using google::protobuf::Descriptor;
using google::protobuf::FieldDescriptor;

absl::StatusOr<std::string> DigestOf(const std::string& text_proto) {
  v1::CompileRequest request;
  EXPECT_TRUE(google::protobuf::TextFormat::ParseFromString(text_proto, &request)) << text_proto;
  Context context;
  return RequestDigest(request, context);
}

// Values of a field in text proto, none of which means the same as another or as its absence.
std::vector<std::string> Values(const FieldDescriptor& field);

// Bodies of a message that each set one field, at any depth, in one way.
std::vector<std::string> Bodies(const Descriptor& type) {
  std::vector<std::string> bodies;
  for (int i = 0; i < type.field_count(); ++i) {
    const FieldDescriptor& field = *type.field(i);
    for (const std::string& value : Values(field)) {
      bodies.push_back(absl::StrCat(field.name(), ": ", value));
    }
  }
  return bodies;
}

std::vector<std::string> Values(const FieldDescriptor& field) {
  std::vector<std::string> values;
  switch (field.cpp_type()) {
    case FieldDescriptor::CPPTYPE_MESSAGE:
      for (const std::string& body : Bodies(*field.message_type())) {
        values.push_back(absl::StrCat("{", body, "}"));
      }
      return values;
    case FieldDescriptor::CPPTYPE_STRING:
      // Program.text and Program.data are one to the digest.
      return {absl::StrCat("'", field.name(), "'"), absl::StrCat("'", field.name(), "2'")};
    case FieldDescriptor::CPPTYPE_BOOL:
      values = {"true"};
      break;
    default:
      values = {"1", "2"};
  }
  if (field.has_presence()) values.emplace_back("0");
  return values;
}

TEST(RequestDigest, CoversEveryFieldOfTheRequest) {
  std::map<std::string, std::string> requests = {{*DigestOf(""), "the empty request"}};
  for (const std::string& request : Bodies(*v1::CompileRequest::descriptor())) {
    const absl::StatusOr<std::string> digest = DigestOf(request);
    ASSERT_TRUE(digest.ok()) << request << ": " << digest.status();
    const auto [other, is_new] = requests.emplace(*digest, request);
    EXPECT_TRUE(is_new) << request << " has the digest of " << other->second;
  }
  EXPECT_GT(requests.size(), 200);
}

TEST(RequestDigest, KnowsWhereValuesEndAndInWhichOrderTheyCome) {
  const auto sizes = [](std::string_view list) {
    return *DigestOf(absl::StrCat("overrides {sizes: [", list, "]}"));
  };
  EXPECT_NE(sizes("{dim: 1}, {size: 2}"), sizes("{dim: 1 size: 2}"));
  EXPECT_NE(sizes("{dim: 1}, {size: 2}"), sizes("{size: 2}, {dim: 1}"));
  EXPECT_NE(sizes("{select: 'ab'}, {select: 'c'}"), sizes("{select: 'a'}, {select: 'bc'}"));
  EXPECT_NE(*DigestOf("overrides {mesh {}}"), *DigestOf("overrides {}"));
}

// Caches outlive a build of shardc, so the form must not drift with a library.
TEST(RequestDigest, IsTheHashOfTheCanonicalForm) {
  const auto numbers = [](const std::vector<char>& list) {
    std::string bytes;
    for (const char number : list) bytes += number + std::string(7, '\0');
    return bytes;
  };
  const auto text = [&](std::string_view bytes) {
    return absl::StrCat(numbers({static_cast<char>(bytes.size())}), bytes);
  };
  const std::string form =
      absl::StrCat(text("shardc request 1"), text(kVersion), numbers({1, 1, 1, 1}), text("module"),
                   numbers({0, 3, 1, 2, 1, 99, 0, 0, v1::PART_DIGEST}));
  std::string hash(SHA256_DIGEST_LENGTH, '\0');
  SHA256(reinterpret_cast<const uint8_t*>(form.data()), form.size(),
         reinterpret_cast<uint8_t*>(hash.data()));
  EXPECT_EQ(
      *DigestOf("parts: PART_DIGEST options {memory_limit_bytes: 99} program {data: 'module'}"),
      absl::BytesToHexString(hash));
}

TEST(RequestDigest, RefusesAFieldThatItCannotCover) {
  v1::CompileRequest request;
  ASSERT_TRUE(request.ParseFromString("\xf8\x07\x01"));  // Field 127 is 1.
  Context context;
  EXPECT_EQ(RequestDigest(request, context).status().code(), absl::StatusCode::kInvalidArgument);
}

}  // namespace
}  // namespace shardc::api
