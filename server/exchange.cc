#include "server/exchange.h"

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "core/base/diagnostic.h"
#include "core/threads/parallel.h"
#include "google/protobuf/io/coded_stream.h"
#include "google/protobuf/io/zero_copy_stream_impl_lite.h"
#include "google/rpc/status.pb.h"
#include "server/memory.h"

namespace shardc::server {
namespace {

using google::protobuf::Message;

// A reply travels and is kept in pieces, so that gRPC can free each as soon as it is sent.
constexpr int kPiece = 64 << 10;

// Each is followed by `size` bytes.
struct RequestHead {
  int64_t size;
  int64_t method;
  int64_t compression;
  int64_t threads;
};
struct ReplyHead {
  int64_t size;
  int64_t memory_bytes;
  int64_t is_error;  // Then the bytes are a google.rpc.Status.
};

class LinkStream final : public google::protobuf::io::CopyingOutputStream {
 public:
  explicit LinkStream(Link& link) : link_(link) {}
  bool Write(const void* data, int size) override { return link_.Send(data, size); }

 private:
  Link& link_;
};

// The message's sizes must be cached.
bool SendReply(Link& link, const ReplyHead& head, const Message& message) {
  LinkStream stream(link);
  google::protobuf::io::CopyingOutputStreamAdaptor buffered(&stream, kPiece);
  {
    google::protobuf::io::CodedOutputStream out(&buffered);
    out.WriteRaw(&head, sizeof head);
    message.SerializeWithCachedSizes(&out);
  }
  return buffered.Flush();
}

bool Answer(Link& link, const Method& method, Encoded request, const Limits& limits,
            const MemoryMeter& memory) {
  // It has no interrupt, as the server stops a worker by killing it.
  Context context(limits);
  google::protobuf::Arena arena;
  absl::StatusOr<const Message*> reply = method.run(std::move(request), context, arena);
  if (reply.ok()) {
    const auto size = static_cast<int64_t>((*reply)->ByteSizeLong());
    if (size <= std::numeric_limits<int>::max()) {
      return SendReply(link, {size, memory.peak_bytes(), /*is_error=*/0}, **reply);
    }
    reply = OverLimit("REPLY_TOO_LARGE", "the reply is over protobuf's limit of 2 GiB",
                      "ask for fewer parts");
  }
  const google::rpc::Status error = DetailsOf(reply.status());
  const auto size = static_cast<int64_t>(error.ByteSizeLong());
  return SendReply(link, {size, memory.peak_bytes(), /*is_error=*/1}, error);
}

bool SendBytes(Link& link, grpc::ByteBuffer& bytes) {
  std::vector<grpc::Slice> slices;
  if (!bytes.Dump(&slices).ok()) return false;
  bytes.Clear();
  for (grpc::Slice& slice : slices) {
    if (!link.Send(slice.begin(), slice.size())) return false;
    slice = grpc::Slice();  // So that the request is not in memory twice.
  }
  return true;
}

bool ReceiveBytes(Link& link, int64_t size, grpc::ByteBuffer& bytes) {
  std::vector<grpc::Slice> slices;
  for (int64_t left = size; left > 0; left -= kPiece) {
    grpc_slice piece = grpc_slice_malloc_large(std::min<int64_t>(left, kPiece));
    slices.emplace_back(piece, grpc::Slice::STEAL_REF);
    if (!link.Receive(GRPC_SLICE_START_PTR(piece), GRPC_SLICE_LENGTH(piece))) return false;
  }
  grpc::ByteBuffer(slices.data(), slices.size()).Swap(&bytes);
  return true;
}

}  // namespace

bool ServeRequest(Link& link, const std::vector<Method>& methods, const Limits& limits,
                  int64_t max_memory_bytes) {
  RequestHead head{};
  if (!link.Receive(&head, sizeof head)) return false;
  SetTrialAllowance({head.threads, std::min(TrialAllowance().bytes, max_memory_bytes / 2)});
  int64_t peak_bytes = 0;
  {
    const HugePages huge_pages;
    const MemoryMeter memory(max_memory_bytes);
    Encoded request = {std::string(head.size, '\0'),
                       static_cast<grpc_compression_algorithm>(head.compression)};
    if (!link.Receive(request.bytes.data(), head.size) ||
        !Answer(link, methods[head.method], std::move(request), limits, memory)) {
      return false;
    }
    peak_bytes = memory.peak_bytes();
  }
  // Fresh pages are slow, so a worker keeps a little free memory, and more while it is busy.
  constexpr int64_t kKeptWhenIdle = 8 << 20;
  constexpr int64_t kKeptWhenBusy = 32 << 20;
  constexpr std::chrono::milliseconds kIdle(100);
  if (peak_bytes > kKeptWhenBusy || (peak_bytes > kKeptWhenIdle && link.StaysSilent(kIdle))) {
    ReturnFreeMemory();
  }
  return true;
}

bool SendRequest(Link& link, int64_t method, int64_t threads, grpc::ByteBuffer& request,
                 absl::FunctionRef<bool(int64_t bytes)> make_room, Outcome& outcome) {
  const RequestHead sent = {static_cast<int64_t>(request.Length()), method, CompressionOf(request),
                            threads};
  ReplyHead head{};
  if (!link.Send(&sent, sizeof sent) || !SendBytes(link, request) ||
      !link.Receive(&head, sizeof head)) {
    return false;
  }
  outcome.memory_bytes = head.memory_bytes;
  if (head.is_error == 0)
    return make_room(head.size) && ReceiveBytes(link, head.size, outcome.reply);
  std::string bytes(head.size, '\0');
  google::rpc::Status error;
  if (!link.Receive(bytes.data(), bytes.size()) || !error.ParseFromString(bytes)) return false;
  outcome.status = FromDetails(error);
  return true;
}

}  // namespace shardc::server
