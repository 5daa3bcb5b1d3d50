// grpc.reflection.v1.ServerReflection. gRPC's own describes the generated code, which has lost the
// comments of the .proto files.
#pragma once

#include <map>
#include <string>

#include "google/protobuf/descriptor.h"
#include "server/wire.h"

namespace shardc::server {

// Immutable; safe to share between threads.
class Reflection {
 public:
  Reflection();

  // It must outlive the gRPC server that `service` is registered with.
  void AddMethodsTo(RawService& service) const;

 private:
  class Call;

  google::protobuf::DescriptorPool pool_;
  // Encoded responses, without the fields that repeat the request. All calls share their bytes, so
  // one that is never read holds almost nothing.
  grpc::Slice services_;
  std::map<const google::protobuf::FileDescriptor*, grpc::Slice> files_;
};

}  // namespace shardc::server
