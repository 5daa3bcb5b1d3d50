#include "core/api/compiled_module.h"

#include <algorithm>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "core/base/decode.h"

namespace shardc::api {

bool HoldsHlo(const v1::Program& program, Context& context) {
  std::string storage;
  const absl::StatusOr<std::string_view> text =
      DecodeText(program.text().empty() ? program.data() : program.text(), context, storage);
  return text.ok() && IsHloText(*text);
}

void DropPlanningOptions(v1::CompileRequest& request) {
  v1::PlanOptions options;
  if (request.options().has_hardware()) *options.mutable_hardware() = request.options().hardware();
  *request.mutable_options() = options;
  request.mutable_program()->clear_entry();
  request.mutable_overrides()->clear_sizes();
  auto& kernels = *request.mutable_overrides()->mutable_kernels();
  for (v1::KernelOverride& kernel : kernels) kernel.clear_rule();
  const auto is_empty = [](const v1::KernelOverride& kernel) { return kernel.flops().empty(); };
  kernels.erase(std::remove_if(kernels.begin(), kernels.end(), is_empty), kernels.end());
}

}  // namespace shardc::api
