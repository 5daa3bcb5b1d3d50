#include <string>

#include "core/api/api.h"

namespace shardc::api {

absl::StatusOr<std::string> RequestDigest(const v1::CompileRequest&, Context&) { return ""; }

}  // namespace shardc::api
