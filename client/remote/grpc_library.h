// gRPC's C interface, loaded when it is first used.
//
// To load gRPC takes longer than to compile a small program, and most runs of the command never ask
// a server. So nothing in `client` links it, and its functions are called through this table.
#pragma once

#include "absl/status/statusor.h"
#include "grpc/byte_buffer.h"
#include "grpc/byte_buffer_reader.h"
#include "grpc/credentials.h"
#include "grpc/grpc.h"
#include "grpc/slice.h"

namespace shardc::client {

// Each is named without its prefix `grpc_`.
#define SHARDC_GRPC_FUNCTIONS(X)                           \
  X(byte_buffer_destroy)                                   \
  X(byte_buffer_reader_destroy)                            \
  X(byte_buffer_reader_init)                               \
  X(byte_buffer_reader_readall)                            \
  X(call_start_batch)                                      \
  X(call_unref)                                            \
  X(channel_check_connectivity_state)                      \
  X(channel_create)                                        \
  X(channel_create_call)                                   \
  X(channel_credentials_release)                           \
  X(channel_destroy)                                       \
  X(completion_queue_create_for_pluck)                     \
  X(completion_queue_destroy)                              \
  X(completion_queue_pluck)                                \
  X(init)                                                  \
  X(insecure_credentials_create)                           \
  X(metadata_array_destroy)                                \
  X(raw_byte_buffer_create)                                \
  X(shutdown)                                              \
  X(slice_from_copied_buffer)                              \
  X(slice_malloc)                                          \
  X(slice_unref)                                           \
  X(tls_certificate_provider_file_watcher_create)          \
  X(tls_certificate_provider_release)                      \
  X(tls_credentials_create)                                \
  X(tls_credentials_options_create)                        \
  X(tls_credentials_options_set_certificate_provider)      \
  X(tls_credentials_options_watch_identity_key_cert_pairs) \
  X(tls_credentials_options_watch_root_certs)

struct GrpcLibrary {
#define SHARDC_DECLARE(name) decltype(&grpc_##name) name = nullptr;
  SHARDC_GRPC_FUNCTIONS(SHARDC_DECLARE)
#undef SHARDC_DECLARE
};

// The library stays loaded. Safe to call from any thread.
const absl::StatusOr<GrpcLibrary>& LoadGrpc();

}  // namespace shardc::client
