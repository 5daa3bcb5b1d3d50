#include "server/wire.h"

#include <zlib.h>

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>

#include "absl/status/status.h"
#include "absl/strings/cord.h"
#include "absl/strings/str_cat.h"
#include "core/api/api.h"
#include "core/base/diagnostic.h"
#include "core/base/limits.h"
#include "core/base/status_macros.h"
#include "google/protobuf/io/coded_stream.h"
#include "google/protobuf/io/zero_copy_stream_impl_lite.h"
#include "google/rpc/status.pb.h"
#include "grpcpp/impl/server_callback_handlers.h"
#include "grpcpp/support/proto_buffer_reader.h"

namespace shardc::server {
namespace {

constexpr int kInflatedBlock = 256 << 10;

// Reads gzip or deflate. Protobuf's GzipInputStream would take data that is cut short for whole.
class Inflater final : public google::protobuf::io::CopyingInputStream {
 public:
  explicit Inflater(std::string_view bytes) {
    constexpr int kDetectFormat = 32;
    zlib_.next_in = reinterpret_cast<Bytef*>(const_cast<char*>(bytes.data()));
    zlib_.avail_in = bytes.size();  // gRPC's sizes have 32 bits too.
    result_ = inflateInit2(&zlib_, MAX_WBITS + kDetectFormat);
  }
  ~Inflater() override { inflateEnd(&zlib_); }

  void IgnoreChecksum() { inflateValidate(&zlib_, 0); }

  // Why it ended early, or OK. Call when it has ended.
  absl::Status status() const {
    if (result_ == Z_STREAM_END) return absl::OkStatus();
    return InvalidInput("INVALID_REQUEST", "the compressed request is damaged or cut short",
                        "send it again");
  }

  int Read(void* buffer, int size) override {
    zlib_.next_out = static_cast<Bytef*>(buffer);
    zlib_.avail_out = size;
    while (result_ == Z_OK && zlib_.avail_out > 0) {
      result_ = inflate(&zlib_, Z_NO_FLUSH);  // An error if it can make no progress.
    }
    return size - static_cast<int>(zlib_.avail_out);
  }

 private:
  z_stream zlib_{};
  int result_;
};

// A gzip ends with its size. Only a refusal may rest on that, since it can understate.
int64_t StatedSize(const Encoded& encoded) {
  constexpr int64_t kBestRatio = 1032;  // Of deflate. A size beyond it is a sign of damage.
  const std::string_view bytes = encoded.bytes;
  uint32_t size = 0;
  if (encoded.compression != GRPC_COMPRESS_GZIP || bytes.size() < sizeof size) return 0;
  google::protobuf::io::CodedInputStream::ReadLittleEndian32FromArray(
      reinterpret_cast<const uint8_t*>(bytes.data() + bytes.size() - sizeof size), &size);
  return size <= std::ssize(bytes) * kBestRatio ? size : 0;
}

// Keeps nothing, so that a message that expands too far costs no memory.
absl::Status CheckCompressed(const Encoded& encoded, const Limits& limits) {
  if (StatedSize(encoded) > limits.max_request_bytes) return RequestTooLarge(limits);
  Inflater inflater(encoded.bytes);
  inflater.IgnoreChecksum();  // It is slow, and the second reading checks it.
  std::string block(kInflatedBlock, '\0');
  int64_t size = 0;
  while (const int count = inflater.Read(block.data(), kInflatedBlock)) {
    size += count;
    if (size > limits.max_request_bytes) return RequestTooLarge(limits);
  }
  return inflater.status();
}

absl::Status NotAMessage() {
  return InvalidInput("INVALID_REQUEST", "the request is not a valid message",
                      "send text that is not UTF-8 as program.data");
}

}  // namespace

// As gRPC's generated code does it.
void RawService::Handle(std::string_view service, std::string_view method, Handler handler) {
  using grpc::ByteBuffer;
  namespace internal = grpc::internal;
  paths_.push_back(absl::StrCat("/", service, "/", method));
  AddMethod(new internal::RpcServiceMethod(paths_.back().c_str(),
                                           internal::RpcMethod::BIDI_STREAMING, nullptr));
  MarkMethodRawCallback(
      static_cast<int>(paths_.size()) - 1,
      new internal::CallbackBidiHandler<ByteBuffer, ByteBuffer>(std::move(handler)));
}

absl::Status RequestTooLarge(const Limits& limits) {
  return OverLimit(
      "REQUEST_TOO_LARGE",
      absl::StrCat("the request is over the limit of ", limits.max_request_bytes, " bytes"),
      "pass large constants as arguments, or raise --max-request-bytes");
}

grpc_compression_algorithm CompressionOf(const grpc::ByteBuffer& bytes) {
  // Only the C struct says so. byte_buffer.h asserts that a ByteBuffer is a pointer to one.
  const grpc_byte_buffer* buffer = *reinterpret_cast<grpc_byte_buffer* const*>(&bytes);
  return buffer == nullptr ? GRPC_COMPRESS_NONE : buffer->data.raw.compression;
}

Encoded Encoded::CopyOf(grpc::ByteBuffer& small) {
  Encoded copy = {.compression = CompressionOf(small)};
  const auto size = static_cast<int>(small.Length());
  grpc::ProtoBufferReader reader(&small);
  google::protobuf::io::CodedInputStream(&reader).ReadString(&copy.bytes, size);
  return copy;
}

absl::Status Decode(Encoded encoded, const Limits& limits, google::protobuf::Message& message) {
  if (std::ssize(encoded.bytes) > limits.max_request_bytes) return RequestTooLarge(limits);
  if (encoded.compression == GRPC_COMPRESS_NONE) {
    return message.ParseFromString(encoded.bytes) ? absl::OkStatus() : NotAMessage();
  }
  RETURN_IF_ERROR(CheckCompressed(encoded, limits));
  Inflater inflater(encoded.bytes);
  google::protobuf::io::CopyingInputStreamAdaptor inflated(&inflater, kInflatedBlock);
  return message.ParseFromZeroCopyStream(&inflated) ? inflater.status() : NotAMessage();
}

grpc::ByteBuffer Encode(const google::protobuf::Message& message) {
  std::string bytes;
  {
    google::protobuf::io::StringOutputStream stream(&bytes);
    google::protobuf::io::CodedOutputStream out(&stream);
    out.SetSerializationDeterministic(true);
    message.SerializeToCodedStream(&out);
  }
  const grpc::Slice slice(bytes);
  return {&slice, 1};
}

google::rpc::Status DetailsOf(const absl::Status& error) {
  google::rpc::Status details;
  details.set_code(error.raw_code());
  details.set_message(error.message());
  details.add_details()->PackFrom(api::DiagnosticOf(error));
  return details;
}

absl::Status FromDetails(const google::rpc::Status& details) {
  absl::Status error(static_cast<absl::StatusCode>(details.code()), details.message());
  error.SetPayload(api::kDiagnosticType, absl::Cord(details.details(0).value()));
  return error;
}

grpc::Status ToGrpc(const absl::Status& status) {
  if (status.ok()) return grpc::Status::OK;
  const google::rpc::Status details = DetailsOf(status);
  return {static_cast<grpc::StatusCode>(status.raw_code()), details.message(),
          details.SerializeAsString()};
}

}  // namespace shardc::server
