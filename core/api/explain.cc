#include "core/api/explain.h"

namespace shardc::api {

absl::Status RunExplain(const v1::ExplainRequest&, Context&, v1::ExplainResponse&) {
  return absl::UnimplementedError("Explain");
}

absl::Status WriteCauses(const Program&, const Compiled&, const Schedule&, Context&,
                         v1::CompileResponse&) {
  return absl::UnimplementedError("PART_CAUSES");
}

}  // namespace shardc::api
