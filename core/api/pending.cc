#include "core/api/pending.h"

namespace shardc {

absl::StatusOr<std::string> ExportStableHlo(const DeviceProgram&, Context&) {
  return absl::UnimplementedError("the export is not yet written");
}

}  // namespace shardc
