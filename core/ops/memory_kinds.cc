#include "core/ops/memory_kinds.h"

#include <string_view>

#include "absl/strings/match.h"
#include "core/ir/attribute_keys.h"
#include "core/ir/inlined_calls.h"
#include "core/ops/table.h"
#include "core/ops/work/config.h"

namespace shardc {
namespace {

constexpr std::string_view kMoveToHost = "MoveToHost";

// The op's own frontend attribute, or else that of the calls that it stood in.
std::string_view FrontendAttribute(const OpView& op, std::string_view key) {
  const std::string_view own = LeadingWord(FieldOf(op.attributes().Text(kFrontendAttributes), key));
  return own.empty() ? LeadingWord(FieldOf(op.attributes().Text(kCallAttributes), key)) : own;
}

bool IsHostMemory(std::string_view kind) {
  return kind == "pinned_host" || kind == "unpinned_host";
}

}  // namespace

std::string_view HostMemoryKind(const Attributes& port) {
  const std::string_view kind = Unquoted(port.Text(kMemoryKind));
  return IsHostMemory(kind) ? kind : "";
}

bool HasMemoryKind(const Attributes& port) { return port.Has(kMemoryKind); }

bool IsDonated(const Attributes& port) {
  return port.Has(attr::kAliasingOutput) ||
         (port.Has(attr::kBufferDonor) && port.Text(attr::kBufferDonor) != "false");
}

bool IsMove(const OpView& op) {
  return op.operand_count() == 1 && op.result_count() == 1 && Has(op, Trait::kPlaces) &&
         op.operand_type(0) == op.result_type();
}

bool MovesToHost(const OpView& op) {
  return Info(op).name == kMoveToHost ||
         IsHostMemory(FrontendAttribute(op, "_xla_buffer_placement"));
}

Processor StatedProcessor(const OpView& op) {
  const std::string_view type = FrontendAttribute(op, "_xla_compute_type");
  if (type.empty()) return Processor::kUnstated;
  return type == "host" ? Processor::kHost : Processor::kChip;
}

bool MayNameHost(const Attributes& attributes) {
  for (const Attribute& item : attributes) {
    if (item.name == kMemoryKind || item.name == kFrontendAttributes ||
        item.name == kCallAttributes) {
      if (absl::StrContains(item.text, "host")) return true;
    } else if (item.name == attr::kCallTargetName && item.text == kMoveToHost) {
      return true;
    }
  }
  return false;
}

}  // namespace shardc
