#include "client/remote/channel.h"

#include <array>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/time/time.h"
#include "absl/types/span.h"
#include "client/remote/grpc_library.h"
#include "grpc/impl/channel_arg_names.h"
#include "grpc/impl/compression_types.h"

namespace shardc::client {
namespace {

using google::protobuf::Message;

constexpr char kBalanced[] = R"({"loadBalancingConfig": [{"round_robin": {}}],
    "healthCheckConfig": {"serviceName": "shardc.v1.ShardingCompiler"}})";

constexpr gpr_timespec kNever = {std::numeric_limits<int64_t>::max(), 0, GPR_CLOCK_REALTIME};

grpc_channel_credentials* NewCredentials(const GrpcLibrary& grpc, const RemoteOptions& options) {
  constexpr unsigned kSecondsBetweenReads = 10;
  const TlsPaths& paths = options.tls_paths;
  if (!options.tls && paths.empty() && options.tls_server_name.empty()) {
    return grpc.insecure_credentials_create();
  }
  grpc_tls_credentials_options* const tls = grpc.tls_credentials_options_create();
  if (!paths.empty()) {
    grpc_tls_certificate_provider* const files = grpc.tls_certificate_provider_file_watcher_create(
        paths.key.c_str(), paths.certificate.c_str(), paths.ca.c_str(),
        /*spiffe_bundle_map_path=*/"", kSecondsBetweenReads);
    grpc.tls_credentials_options_set_certificate_provider(tls, files);
    grpc.tls_certificate_provider_release(files);
  }
  if (!paths.ca.empty()) grpc.tls_credentials_options_watch_root_certs(tls);
  if (!paths.key.empty()) grpc.tls_credentials_options_watch_identity_key_cert_pairs(tls);
  return grpc.tls_credentials_create(tls);  // It takes the options.
}

// gRPC copies arguments, and changes none.
grpc_arg Argument(const char* key, int number) {
  return {GRPC_ARG_INTEGER, const_cast<char*>(key), {.integer = number}};
}
grpc_arg Argument(const char* key, const char* text) {
  return {GRPC_ARG_STRING, const_cast<char*>(key), {.string = const_cast<char*>(text)}};
}

std::vector<grpc_arg> ArgumentsOf(const RemoteOptions& options, bool balanced) {
  std::vector<grpc_arg> arguments = {
      // The default of 4 MiB is too small for a large plan.
      Argument(GRPC_ARG_MAX_RECEIVE_MESSAGE_LENGTH, -1),
      // Notices a server that vanishes during a long call.
      Argument(GRPC_ARG_KEEPALIVE_TIME_MS, 30'000),
      Argument(GRPC_ARG_HTTP2_MAX_PINGS_WITHOUT_DATA, 0),
      // By default a server that comes back is found only after up to two minutes.
      Argument(GRPC_ARG_INITIAL_RECONNECT_BACKOFF_MS, 100),
      Argument(GRPC_ARG_MAX_RECONNECT_BACKOFF_MS, 2000),
      Argument(GRPC_ARG_DNS_MIN_TIME_BETWEEN_RESOLUTIONS_MS, 1000),
  };
  if (balanced) arguments.push_back(Argument(GRPC_ARG_SERVICE_CONFIG, kBalanced));
  if (const std::string& name = options.tls_server_name; !name.empty()) {
    arguments.push_back(Argument(GRPC_SSL_TARGET_NAME_OVERRIDE_ARG, name.c_str()));
  }
  return arguments;
}

gpr_timespec ToGrpc(absl::Time time) {
  const timespec parts = absl::ToTimespec(time);
  if (time == absl::InfiniteFuture()) return kNever;
  return {parts.tv_sec, static_cast<int32_t>(parts.tv_nsec), GPR_CLOCK_REALTIME};
}

std::string_view TextOf(const grpc_slice& slice) {
  return {reinterpret_cast<const char*>(GRPC_SLICE_START_PTR(slice)), GRPC_SLICE_LENGTH(slice)};
}

// All that gRPC holds for one call. It makes one call, and then frees it all.
class UnaryCall {
 public:
  UnaryCall(const GrpcLibrary& grpc, grpc_channel* channel, std::string_view path,
            absl::Time deadline)
      : grpc_(grpc), queue_(grpc.completion_queue_create_for_pluck(nullptr)) {
    call_ = grpc.channel_create_call(channel, nullptr, GRPC_PROPAGATE_DEFAULTS, queue_, Copy(path),
                                     nullptr, ToGrpc(deadline), nullptr);
  }

  ~UnaryCall() {
    grpc_.metadata_array_destroy(&headers_);
    grpc_.metadata_array_destroy(&trailers_);
    grpc_.byte_buffer_destroy(request_);
    grpc_.byte_buffer_destroy(reply_);
    grpc_.call_unref(call_);
    grpc_.completion_queue_destroy(queue_);
    grpc_.slice_unref(message_);
    for (const grpc_slice& slice : slices_) grpc_.slice_unref(slice);
  }

  void AddHeader(std::string_view key, std::string_view value) {
    sent_headers_.push_back({.key = Copy(key), .value = Copy(value)});
  }

  Channel::Ending Run(const Message& request, Message& response) {
    grpc_slice bytes = slices_.emplace_back(grpc_.slice_malloc(request.ByteSizeLong()));
    request.SerializeWithCachedSizesToArray(GRPC_SLICE_START_PTR(bytes));
    request_ = grpc_.raw_byte_buffer_create(&bytes, 1);
    AddHeader("shardc-request-bytes", absl::StrCat(GRPC_SLICE_LENGTH(bytes)));

    grpc_status_code code = GRPC_STATUS_INTERNAL;
    const std::array<grpc_op, 6> steps = {{
        {.op = GRPC_OP_SEND_INITIAL_METADATA,
         .data = {.send_initial_metadata = {.count = sent_headers_.size(),
                                            .metadata = sent_headers_.data()}}},
        {.op = GRPC_OP_SEND_MESSAGE, .data = {.send_message = {request_}}},
        {.op = GRPC_OP_SEND_CLOSE_FROM_CLIENT},
        {.op = GRPC_OP_RECV_INITIAL_METADATA, .data = {.recv_initial_metadata = {&headers_}}},
        {.op = GRPC_OP_RECV_MESSAGE, .data = {.recv_message = {&reply_}}},
        {.op = GRPC_OP_RECV_STATUS_ON_CLIENT,
         .data = {.recv_status_on_client = {&trailers_, &code, &message_, nullptr}}},
    }};
    if (grpc_.call_start_batch(call_, steps.data(), steps.size(), this, nullptr) != GRPC_CALL_OK) {
      return {.status = absl::InternalError("gRPC refused the call")};
    }
    grpc_.completion_queue_pluck(queue_, this, kNever, nullptr);
    if (code == GRPC_STATUS_OK) return {.status = ParseReply(response)};
    return Failure({static_cast<absl::StatusCode>(code), TextOf(message_)});
  }

 private:
  grpc_slice Copy(std::string_view text) {
    return slices_.emplace_back(grpc_.slice_from_copied_buffer(text.data(), text.size()));
  }

  absl::Status ParseReply(Message& response) {
    grpc_byte_buffer_reader reader{};
    if (reply_ == nullptr || grpc_.byte_buffer_reader_init(&reader, reply_) == 0) {
      return absl::InternalError("the call ended without a reply");
    }
    const grpc_slice bytes = slices_.emplace_back(grpc_.byte_buffer_reader_readall(&reader));
    grpc_.byte_buffer_reader_destroy(&reader);
    grpc_.byte_buffer_destroy(std::exchange(reply_, nullptr));
    return response.ParseFromString(TextOf(bytes)) ? absl::OkStatus()
                                                   : absl::InternalError("the reply is damaged");
  }

  Channel::Ending Failure(absl::Status status) const {
    Channel::Ending ending = {.status = std::move(status)};
    for (const grpc_metadata& trailer : absl::MakeSpan(trailers_.metadata, trailers_.count)) {
      const std::string_view key = TextOf(trailer.key);
      const std::string_view value = TextOf(trailer.value);
      if (key == "grpc-status-details-bin") ending.details = value;
      if (key != "grpc-retry-pushback-ms") continue;
      // One that is negative or malformed means forever.
      uint32_t milliseconds = 0;
      ending.pushback = absl::SimpleAtoi(value, &milliseconds) ? absl::Milliseconds(milliseconds)
                                                               : absl::InfiniteDuration();
    }
    return ending;
  }

  const GrpcLibrary& grpc_;
  grpc_completion_queue* const queue_;
  grpc_call* call_ = nullptr;
  std::vector<grpc_slice> slices_;
  std::vector<grpc_metadata> sent_headers_;
  grpc_byte_buffer* request_ = nullptr;
  // gRPC fills these.
  grpc_metadata_array headers_{};
  grpc_byte_buffer* reply_ = nullptr;
  grpc_metadata_array trailers_{};
  grpc_slice message_{};
};

}  // namespace

Channel::Channel(const GrpcLibrary& grpc, std::string address, const RemoteOptions& options,
                 bool balanced)
    : grpc_(grpc), address_(std::move(address)), gzip_(options.gzip) {
  grpc_.init();
  grpc_channel_credentials* const credentials = NewCredentials(grpc_, options);
  std::vector<grpc_arg> arguments = ArgumentsOf(options, balanced);
  const grpc_channel_args list = {arguments.size(), arguments.data()};
  // If the address or the credentials are no good, it gives a channel whose calls say so.
  channel_ = grpc_.channel_create(address_.c_str(), credentials, &list);
  grpc_.channel_credentials_release(credentials);
}

Channel::~Channel() {
  grpc_.channel_destroy(channel_);
  grpc_.shutdown();
}

bool Channel::IsConnected() const {
  return grpc_.channel_check_connectivity_state(channel_, /*try_to_connect=*/1) ==
         GRPC_CHANNEL_READY;
}

Channel::Ending Channel::Call(std::string_view method, const Message& request, absl::Time deadline,
                              Message& response) const {
  UnaryCall call(grpc_, channel_, absl::StrCat("/shardc.v1.ShardingCompiler/", method), deadline);
  if (gzip_) call.AddHeader(GRPC_COMPRESSION_REQUEST_ALGORITHM_MD_KEY, "gzip");
  return call.Run(request, response);
}

}  // namespace shardc::client
