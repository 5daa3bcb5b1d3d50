#include "server/wire.h"

#include <zlib.h>

#include <cstddef>
#include <cstdint>
#include <limits>
#include <string_view>
#include <utility>

#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "core/api/api.h"
#include "core/base/diagnostic.h"
#include "core/base/limits.h"
#include "core/base/status_macros.h"
#include "google/protobuf/io/coded_stream.h"
#include "google/protobuf/io/zero_copy_stream.h"
#include "google/protobuf/io/zero_copy_stream_impl_lite.h"
#include "google/rpc/status.pb.h"
#include "grpcpp/impl/server_callback_handlers.h"
#include "grpcpp/support/proto_buffer_reader.h"

namespace shardc::server {
namespace {

using google::protobuf::io::CopyingInputStreamAdaptor;
using google::protobuf::io::ZeroCopyInputStream;

constexpr int kBytesPerUnitOfWork = 8;
constexpr int kInflatedBlock = 256 << 10;

// Passes a stream on in small pieces, and ends it early if it is too long or the context says so.
class WatchedStream final : public ZeroCopyInputStream {
 public:
  WatchedStream(ZeroCopyInputStream& source, Context& context)
      : source_(source), context_(context) {}

  // Why it ended early, or OK.
  const absl::Status& status() const { return status_; }

  bool Next(const void** data, int* size) override {
    constexpr int kPiece = 16 << 10;
    if (!status_.ok() || !source_.Next(data, size)) return false;
    if (*size > kPiece) {
      source_.BackUp(*size - kPiece);
      *size = kPiece;
    }
    count_ += *size;
    status_ = count_ > context_.limits().max_request_bytes
                  ? RequestTooLarge(context_.limits())
                  : context_.Poll(*size / kBytesPerUnitOfWork);
    return status_.ok();
  }

  void BackUp(int count) override {
    source_.BackUp(count);
    count_ -= count;
  }

  bool Skip(int count) override {
    const void* data = nullptr;
    for (int size = 0; count > 0; count -= size) {
      if (!Next(&data, &size)) return false;
    }
    if (count < 0) BackUp(-count);
    return true;
  }

  int64_t ByteCount() const override { return count_; }

 private:
  ZeroCopyInputStream& source_;
  Context& context_;
  int64_t count_ = 0;
  absl::Status status_;
};

// Reads gzip or deflate. Protobuf's GzipInputStream would take data that is cut short for whole.
class Inflater final : public google::protobuf::io::CopyingInputStream {
 public:
  Inflater(grpc::ByteBuffer& bytes, Context& context) : source_(&bytes), context_(context) {
    constexpr int kDetectFormat = 32;
    result_ = inflateInit2(&zlib_, MAX_WBITS + kDetectFormat);
  }
  ~Inflater() override { inflateEnd(&zlib_); }

  void IgnoreChecksum() { inflateValidate(&zlib_, 0); }

  // Why it ended early, or OK. Call when it has ended.
  absl::Status status() const {
    if (result_ == Z_STREAM_END) return absl::OkStatus();
    RETURN_IF_ERROR(context_.Poll());
    return InvalidInput("INVALID_REQUEST", "the compressed request is damaged or cut short",
                        "send it again");
  }

  int Read(void* buffer, int size) override {
    zlib_.next_out = static_cast<Bytef*>(buffer);
    zlib_.avail_out = size;
    while (result_ == Z_OK && zlib_.avail_out > 0) {
      if (zlib_.avail_in == 0) Refill();
      result_ = inflate(&zlib_, Z_NO_FLUSH);  // An error if it can make no progress.
    }
    return size - static_cast<int>(zlib_.avail_out);
  }

 private:
  // It polls because input can be long and yet yield nothing.
  void Refill() {
    const void* data = nullptr;
    int size = 0;
    while (size == 0) {
      if (!source_.Next(&data, &size) || !context_.Poll(size / kBytesPerUnitOfWork).ok()) return;
    }
    zlib_.next_in = static_cast<Bytef*>(const_cast<void*>(data));
    zlib_.avail_in = size;
  }

  grpc::ProtoBufferReader source_;
  Context& context_;
  z_stream zlib_{};
  int result_;
};

// A gzip ends with its size. Only a refusal may rest on that, since it can understate.
int64_t StatedSize(grpc::ByteBuffer& bytes) {
  constexpr int64_t kBestRatio = 1032;  // Of deflate. A size beyond it is a sign of damage.
  const auto length = static_cast<int64_t>(bytes.Length());
  grpc::ProtoBufferReader reader(&bytes);
  google::protobuf::io::CodedInputStream stream(&reader);
  uint32_t size = 0;
  const bool stated = CompressionOf(bytes) == GRPC_COMPRESS_GZIP &&
                      stream.Skip(static_cast<int>(length) - static_cast<int>(sizeof size)) &&
                      stream.ReadLittleEndian32(&size);
  return stated && size <= length * kBestRatio ? size : 0;
}

// Keeps nothing, so that a message that expands too far costs no memory.
absl::Status CheckCompressed(grpc::ByteBuffer& bytes, Context& context) {
  const Limits& limits = context.limits();
  if (StatedSize(bytes) > limits.max_request_bytes) return RequestTooLarge(limits);
  Inflater inflater(bytes, context);
  inflater.IgnoreChecksum();  // It is slow, and the second reading checks it.
  CopyingInputStreamAdaptor inflated(&inflater, kInflatedBlock);
  WatchedStream watched(inflated, context);
  while (watched.Skip(kInflatedBlock)) continue;
  RETURN_IF_ERROR(watched.status());
  return inflater.status();
}

absl::Status Parse(ZeroCopyInputStream& stream, Context& context,
                   google::protobuf::Message& message) {
  WatchedStream watched(stream, context);
  const bool parsed = message.ParseFromZeroCopyStream(&watched);
  RETURN_IF_ERROR(watched.status());
  if (parsed) return absl::OkStatus();
  RETURN_IF_ERROR(context.Poll());  // An interruption may have ended the stream below.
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

absl::Status Decode(grpc::ByteBuffer& bytes, Context& context, google::protobuf::Message& message) {
  if (CompressionOf(bytes) == GRPC_COMPRESS_NONE) {
    grpc::ProtoBufferReader reader(&bytes);
    return Parse(reader, context, message);
  }
  RETURN_IF_ERROR(CheckCompressed(bytes, context));
  Inflater inflater(bytes, context);
  CopyingInputStreamAdaptor inflated(&inflater, kInflatedBlock);
  RETURN_IF_ERROR(Parse(inflated, context, message));
  return inflater.status();
}

absl::Status Encode(const google::protobuf::Message& message, grpc::ByteBuffer& bytes) {
  const size_t size = message.ByteSizeLong();
  if (size > std::numeric_limits<int>::max()) {
    return OverLimit("REPLY_TOO_LARGE", "the reply is over protobuf's limit of 2 GiB",
                     "ask for fewer parts");
  }
  grpc_slice written = grpc_slice_malloc(size);
  message.SerializeWithCachedSizesToArray(GRPC_SLICE_START_PTR(written));
  const grpc::Slice slice(written, grpc::Slice::STEAL_REF);
  grpc::ByteBuffer(&slice, 1).Swap(&bytes);
  return absl::OkStatus();
}

grpc::Status ToGrpc(const absl::Status& status) {
  if (status.ok()) return grpc::Status::OK;
  google::rpc::Status details;
  details.set_code(status.raw_code());
  details.set_message(status.message());
  details.add_details()->PackFrom(api::DiagnosticOf(status));
  return {static_cast<grpc::StatusCode>(status.raw_code()), details.message(),
          details.SerializeAsString()};
}

}  // namespace shardc::server
