#include "core/api/timing.h"

namespace shardc::api {

absl::Status WriteTiming(const v1::CompileRequest& request, const Program&, const Compiled&,
                         const Schedule&, Context&, v1::CompileResponse&) {
  return request.options().has_hardware() ? absl::UnimplementedError("hardware profiles")
                                          : absl::OkStatus();
}

}  // namespace shardc::api
