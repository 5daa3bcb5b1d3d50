#include "core/api/pending.h"

namespace shardc {

absl::StatusOr<DeviceProgram> Partition(const Program&, const Propagation&, const PartitionOptions&,
                                        Context&) {
  return absl::UnimplementedError("partitioning is not yet written");
}

absl::StatusOr<std::string> ExportStableHlo(const DeviceProgram&, Context&) {
  return absl::UnimplementedError("the export is not yet written");
}

}  // namespace shardc
