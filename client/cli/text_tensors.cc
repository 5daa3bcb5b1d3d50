#include "client/cli/text_tensors.h"

#include <algorithm>
#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "client/cli/row_groups.h"
#include "client/cli/table.h"
#include "client/cli/text_diagnostics.h"
#include "client/cli/text_host.h"
#include "client/cli/wording.h"

namespace shardc::client {
namespace {

// The mesh is worth naming only where there are several.
std::string SpecOf(const v1::Sharding& sharding, bool several_meshes) {
  return several_meshes && sharding.spec() != "?"
             ? absl::StrCat(sharding.spec(), " on ", sharding.mesh())
             : sharding.spec();
}

// Puts the groups with the most elements first, and says how many of them are worth a row. Counters
// and random keys are not: they are not split, and are next to nothing beside the rest.
int SortBySize(const google::protobuf::RepeatedPtrField<v1::Tensor>& tensors,
               std::vector<Group>& groups) {
  constexpr double kLeastShare = 1e-5;
  const auto size = [&](const Group& group) {
    return ElementCount(tensors[group.first].type()) * group.size;
  };
  std::ranges::stable_sort(groups, std::greater<>(), size);
  double total = 0;
  for (const Group& group : groups) total += size(group);
  const auto negligible = [&](const Group& group) {
    const v1::Tensor& tensor = tensors[group.first];
    return tensor.local_type() == tensor.type() && size(group) < kLeastShare * total;
  };
  const auto rest = std::ranges::stable_partition(groups, std::not_fn(negligible));
  return std::min(kMostRows, static_cast<int>(groups.size() - rest.size()));
}

}  // namespace

std::string FormatMesh(const v1::Mesh& mesh, bool all) {
  auto [axes, left_out] = AxesOf(mesh, all);
  int64_t devices = 1;
  for (const v1::MeshAxis& axis : mesh.axes()) devices *= axis.size();
  if (axes.empty() && mesh.device_ids_size() == 1) {
    axes.push_back(absl::StrCat("device ", mesh.device_ids(0)));
  }
  return Escaped(absl::StrCat(mesh.name() == "mesh" ? "" : "mesh ", mesh.name(), ": ",
                              axes.empty() ? "no axes" : absl::StrJoin(axes, ", "), " (",
                              FormatCount(devices, "device"), left_out.empty() ? "" : "; ",
                              left_out, ")")) +
         "\n";
}

std::string LocalType(const v1::Tensor& tensor) {
  return absl::StrCat(TileOf(tensor), tensor.has_padded_type() ? " (padded)" : "");
}

std::string FormatTensors(std::string_view title,
                          const google::protobuf::RepeatedPtrField<v1::Tensor>& tensors,
                          bool several_meshes, bool all) {
  if (tensors.empty()) return "";
  const bool fold = !all && tensors.size() > kMostRows;
  std::vector<Group> groups = GroupsOf(NumberAlike(tensors.size(), fold, [&](int i) {
    return absl::StrCat(NamePattern(tensors[i].name()), "\n", tensors[i].type(),
                        tensors[i].memory_kind(), SpecOf(tensors[i].sharding(), several_meshes));
  }));
  const std::string rest = fold ? CutShort(groups, SortBySize(tensors, groups)) : "";
  Table table({">#", "name", ">count", "type", "spec", "per device"});
  for (const Group& group : groups) {
    const v1::Tensor& tensor = tensors[group.first];
    table.Add({absl::StrCat(group.first),
               CommonText(group, [&](int i) { return tensors[i].name(); }),
               group.size > 1 ? FormatCount(group.size) : "", tensor.type(),
               SpecOf(tensor.sharding(), several_meshes), LocalType(tensor)});
  }
  if (!all) table.Shorten("name", kNameWidth);
  return absl::StrCat(Heading(title, tensors.size(), fold, "largest"), table.Format(), rest);
}

std::string FormatValues(const google::protobuf::RepeatedPtrField<v1::ValueSharding>& values,
                         bool several_meshes) {
  if (values.empty()) return "";
  Table table({"name", "op", "type", "spec", "varies over", "where", "scope"});
  for (const v1::ValueSharding& value : values) {
    table.Add({value.name(), std::string(WithoutDialect(value.op())), value.type(),
               SpecOf(value.sharding(), several_meshes), absl::StrJoin(value.varying_axes(), ","),
               LineOf(value.location()), ScopeOf(value.location())});
    table.AddBelow(FormatStack(value.location(), kStackIndent));
  }
  return absl::StrCat("\nvalues\n", table.Format());
}

}  // namespace shardc::client
