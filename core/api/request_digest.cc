// The request digest: a SHA-256 of a canonical form that owes nothing to protobuf's serializer.
//
// The form is its version, the compiler's version, and the request as a message. A message is its
// fields that are set, in order of number, and then a 0. A field is its number, its count of values
// and the values. A number is 8 bytes, the least significant first; a real is its bits as a double;
// a text is its length and its bytes. Fields are found by reflection, so a new one is covered.
//
// A few spellings that cannot change the reply are made one: see WriteField().
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/escaping.h"
#include "core/api/api.h"
#include "core/api/diagnostics.h"
#include "core/api/pipeline.h"
#include "core/base/decode.h"
#include "core/base/sha256.h"
#include "core/base/status_macros.h"
#include "google/protobuf/descriptor.h"
#include "google/protobuf/message.h"

namespace shardc::api {
namespace {

using google::protobuf::FieldDescriptor;
using google::protobuf::Message;
using google::protobuf::Reflection;

// Change it whenever the canonical form changes.
constexpr std::string_view kFormVersion = "shardc request 1";

// Hashes as it goes, so that a large program is never copied.
class Hasher {
 public:
  explicit Hasher(Context& context) : context_(context) {}

  void Number(uint64_t number) {
    std::array<char, 8> bytes{};
    for (size_t i = 0; i < bytes.size(); ++i) bytes[i] = static_cast<char>(number >> 8 * i);
    hash_.Add({bytes.data(), bytes.size()});
  }

  absl::Status Text(std::string_view text) {
    constexpr size_t kChunk = 1 << 16;
    constexpr int64_t kBytesPerUnitOfWork = 256;
    Number(text.size());
    for (size_t at = 0; at < text.size(); at += kChunk) {
      const std::string_view chunk = text.substr(at, kChunk);
      RETURN_IF_ERROR(context_.Poll(std::ssize(chunk) / kBytesPerUnitOfWork));
      hash_.Add(chunk);
    }
    return absl::OkStatus();
  }

  std::string Finish() { return absl::BytesToHexString(hash_.Finish()); }

 private:
  Context& context_;
  Sha256 hash_;
};

// Any value that is neither text nor a message. `index` counts only in a repeated field.
uint64_t ScalarBits(const Message& message, const FieldDescriptor* field, int index) {
  const Reflection& reflection = *message.GetReflection();
  const auto get = [&](auto singular, auto repeated) {
    return field->is_repeated() ? (reflection.*repeated)(message, field, index)
                                : (reflection.*singular)(message, field);
  };
  switch (field->cpp_type()) {
    case FieldDescriptor::CPPTYPE_INT32:
      return get(&Reflection::GetInt32, &Reflection::GetRepeatedInt32);
    case FieldDescriptor::CPPTYPE_INT64:
      return get(&Reflection::GetInt64, &Reflection::GetRepeatedInt64);
    case FieldDescriptor::CPPTYPE_UINT32:
      return get(&Reflection::GetUInt32, &Reflection::GetRepeatedUInt32);
    case FieldDescriptor::CPPTYPE_UINT64:
      return get(&Reflection::GetUInt64, &Reflection::GetRepeatedUInt64);
    case FieldDescriptor::CPPTYPE_BOOL:
      return get(&Reflection::GetBool, &Reflection::GetRepeatedBool) ? 1 : 0;
    case FieldDescriptor::CPPTYPE_ENUM:
      return get(&Reflection::GetEnumValue, &Reflection::GetRepeatedEnumValue);
    case FieldDescriptor::CPPTYPE_FLOAT:
      return std::bit_cast<uint64_t>(
          double{get(&Reflection::GetFloat, &Reflection::GetRepeatedFloat)});
    case FieldDescriptor::CPPTYPE_DOUBLE:
      return std::bit_cast<uint64_t>(get(&Reflection::GetDouble, &Reflection::GetRepeatedDouble));
    case FieldDescriptor::CPPTYPE_STRING:
    case FieldDescriptor::CPPTYPE_MESSAGE:
      break;
  }
  return 0;
}

template <typename Type>
bool Is(const FieldDescriptor* field, int number) {
  return field->number() == number && field->containing_type() == Type::descriptor();
}

class FormWriter {
 public:
  FormWriter(const v1::CompileRequest& request, Context& context)
      : request_(request), context_(context), hasher_(context) {}

  absl::StatusOr<std::string> Digest() {
    RETURN_IF_ERROR(hasher_.Text(kFormVersion));
    RETURN_IF_ERROR(hasher_.Text(kVersion));
    RETURN_IF_ERROR(WriteMessage(request_));
    WriteParts();
    return hasher_.Finish();
  }

 private:
  // No message of the API holds itself, so the schema bounds the depth.
  absl::Status WriteMessage(const Message& message) {
    RETURN_IF_ERROR(context_.Poll());
    std::vector<const FieldDescriptor*> fields;
    message.GetReflection()->ListFields(message, &fields);
    for (const FieldDescriptor* field : fields) RETURN_IF_ERROR(WriteField(message, field));
    hasher_.Number(0);
    return absl::OkStatus();
  }

  absl::Status WriteField(const Message& message, const FieldDescriptor* field) {
    using Request = v1::CompileRequest;
    const Reflection& reflection = *message.GetReflection();
    if (Is<Request>(field, Request::kPartsFieldNumber)) return absl::OkStatus();
    // A baseline may hold a program too.
    const bool is_input = &message == &request_.program();
    if (is_input && Is<v1::Program>(field, v1::Program::kTextFieldNumber)) {
      return WriteProgramText(request_.program().text());
    }
    if (is_input && Is<v1::Program>(field, v1::Program::kDataFieldNumber)) {
      return WriteProgramText(request_.program().data());
    }
    // Elsewhere an empty message may mean something: an empty mesh is not "no override".
    const bool may_be_left_out = Is<Request>(field, Request::kOverridesFieldNumber) ||
                                 Is<Request>(field, Request::kOptionsFieldNumber) ||
                                 Is<Request>(field, Request::kChecksFieldNumber);
    if (may_be_left_out && reflection.GetMessage(message, field).ByteSizeLong() == 0) {
      return absl::OkStatus();
    }
    const int count = field->is_repeated() ? reflection.FieldSize(message, field) : 1;
    hasher_.Number(field->number());
    hasher_.Number(count);
    for (int i = 0; i < count; ++i) RETURN_IF_ERROR(WriteValue(message, field, i));
    return absl::OkStatus();
  }

  absl::Status WriteValue(const Message& message, const FieldDescriptor* field, int index) {
    RETURN_IF_ERROR(context_.Poll());
    const Reflection& reflection = *message.GetReflection();
    const bool repeated = field->is_repeated();
    if (field->cpp_type() == FieldDescriptor::CPPTYPE_MESSAGE) {
      return WriteMessage(repeated ? reflection.GetRepeatedMessage(message, field, index)
                                   : reflection.GetMessage(message, field));
    }
    if (field->cpp_type() == FieldDescriptor::CPPTYPE_STRING) {
      std::string scratch;
      return hasher_.Text(
          repeated ? reflection.GetRepeatedStringReference(message, field, index, &scratch)
                   : reflection.GetStringReference(message, field, &scratch));
    }
    hasher_.Number(ScalarBits(message, field, index));
    return absl::OkStatus();
  }

  // As the reader sees it, in whichever field and encoding it came.
  absl::Status WriteProgramText(std::string_view bytes) {
    std::string storage;
    ASSIGN_OR_RETURN(const std::string_view text, DecodeText(bytes, context_, storage));
    hasher_.Number(v1::Program::kTextFieldNumber);
    hasher_.Number(1);
    return hasher_.Text(text);
  }

  // Those that the reply will hold, each once and in order.
  void WriteParts() {
    for (int part = v1::Part_MIN; part <= v1::Part_MAX; ++part) {
      if (Wants(request_, static_cast<v1::Part>(part))) hasher_.Number(part);
    }
  }

  const v1::CompileRequest& request_;
  Context& context_;
  Hasher hasher_;
};

}  // namespace

absl::StatusOr<std::string> RequestDigest(const v1::CompileRequest& request, Context& context) {
  // Reflection does not see unknown fields, so a request that has any gets no digest. Those of a
  // baseline have no bearing on the reply.
  RETURN_IF_ERROR(PublicError(CheckRequest(request, context.limits())));
  absl::StatusOr<std::string> digest = FormWriter(request, context).Digest();
  if (!digest.ok()) return PublicError(digest.status());
  return digest;
}

}  // namespace shardc::api
