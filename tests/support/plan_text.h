// For tests of the stages that take a per-device program.
#pragma once

#include <fstream>
#include <iterator>
#include <string>
#include <string_view>
#include <utility>

#include "absl/status/statusor.h"
#include "core/base/status_macros.h"
#include "core/formats/read.h"
#include "core/ops/types/validate.h"
#include "core/propagate/propagate.h"
#include "core/search/partition.h"

namespace shardc {

inline std::string FileText(const std::string& path) {
  std::ifstream file(path);
  return {std::istreambuf_iterator<char>(file), {}};
}

// `text` must outlive the plan, which has not been checked.
inline absl::StatusOr<DeviceProgram> PlanText(std::string_view text,
                                              const PartitionOptions& options = {}) {
  Context context;
  ASSIGN_OR_RETURN(const Program program, ReadText(text, context));
  RETURN_IF_ERROR(Validate(program, context));
  ASSIGN_OR_RETURN(const Propagation propagation, Propagate(program, context));
  ASSIGN_OR_RETURN(CostedPlan plan, Partition(program, propagation, options, context));
  return std::move(plan.device);
}

}  // namespace shardc
