#include "client/cli/text_capabilities.h"

#include <string>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "client/cli/table.h"

namespace shardc::client {
namespace {

std::string Profiles(const google::protobuf::RepeatedPtrField<v1::Hardware>& profiles) {
  Table table({"name", ">16-bit TFLOP/s", ">memory", ">memory GB/s", ">fast link GB/s", ">domain",
               "joined by", ">network GB/s", ">host GB/s"});
  const auto giga = [](double figure) { return absl::StrCat(figure / 1e9); };
  for (const v1::Hardware& chip : profiles) {
    table.Add({chip.name(), giga(chip.flops_per_second() / 1e3), FormatBytes(chip.memory_bytes()),
               giga(chip.memory_bytes_per_second()), giga(chip.fast_link().bytes_per_second()),
               FormatCount(chip.domain_size()),
               chip.has_torus()   ? absl::StrCat(chip.torus().dimensions(), "-D torus")
               : chip.full_mesh() ? "full mesh"
                                  : "switch",
               giga(chip.network().bytes_per_second()), giga(chip.host_link().bytes_per_second())});
  }
  return profiles.empty() ? "" : absl::StrCat("\nhardware\n", table.Format());
}

std::string LimitsOf(const v1::Limits& limits) {
  using Field = google::protobuf::FieldDescriptor;
  const google::protobuf::Reflection& values = *v1::Limits::GetReflection();
  Table table({"name", ">value"});
  for (int i = 0; i < v1::Limits::descriptor()->field_count(); ++i) {
    const Field* field = v1::Limits::descriptor()->field(i);
    if (field->has_presence() && !values.HasField(limits, field)) continue;
    table.Add({std::string(field->name()), field->cpp_type() == Field::CPPTYPE_DOUBLE
                                               ? absl::StrCat(values.GetDouble(limits, field))
                                               : FormatCount(values.GetInt64(limits, field))});
  }
  return table.Format();
}

}  // namespace

std::string FormatCapabilities(const v1::GetCapabilitiesResponse& capabilities) {
  Table ops({"name", "factor rule", "elementwise", "effects"});
  const auto mark = [](bool holds) { return holds ? "yes" : ""; };
  for (const v1::OpCapability& op : capabilities.ops()) {
    ops.Add({op.name(), mark(op.has_rule()), mark(op.elementwise()), mark(op.has_effects())});
  }
  return absl::StrCat(
      "shardc ", Escaped(capabilities.version()), "\n\nops\n", ops.Format(), "\nelement types\n  ",
      Escaped(absl::StrJoin(capabilities.element_types(), " ")), "\n",
      Profiles(capabilities.hardware()), "\nlimits\n", LimitsOf(capabilities.limits()));
}

}  // namespace shardc::client
