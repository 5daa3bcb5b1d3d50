#include "client/remote/grpc_library.h"

#include <dlfcn.h>

#include "absl/base/no_destructor.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"

namespace shardc::client {
namespace {

absl::Status CannotLoad() {
  return absl::UnavailableError(
      absl::StrCat("cannot load gRPC (", dlerror(), "); install shardc again"));
}

absl::StatusOr<GrpcLibrary> Load() {
  // It is looked for where the program's other libraries are.
  void* const handle = dlopen(SHARDC_GRPC_LIBRARY, RTLD_NOW);
  if (handle == nullptr) return CannotLoad();
  GrpcLibrary grpc;
#define SHARDC_FIND(name)                                                          \
  grpc.name = reinterpret_cast<decltype(grpc.name)>(dlsym(handle, "grpc_" #name)); \
  if (grpc.name == nullptr) return CannotLoad();
  SHARDC_GRPC_FUNCTIONS(SHARDC_FIND)
#undef SHARDC_FIND
  return grpc;
}

}  // namespace

const absl::StatusOr<GrpcLibrary>& LoadGrpc() {
  static const absl::NoDestructor<absl::StatusOr<GrpcLibrary>> grpc(Load());
  return *grpc;
}

}  // namespace shardc::client
