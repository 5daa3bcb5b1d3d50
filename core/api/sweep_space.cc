#include "core/api/sweep_space.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "core/api/sharding_messages.h"
#include "core/api/sweep.h"
#include "core/api/sweep_ranking.h"
#include "core/base/amounts.h"
#include "core/base/arithmetic.h"
#include "core/base/status_macros.h"

namespace shardc::api {
namespace {

absl::Status Invalid(std::string_view cause, std::string_view fix) {
  return InvalidInput("INVALID_SWEEP", cause, fix);
}

absl::Status CheckRange(std::string_view field, int64_t number, int64_t most) {
  if (number >= 1 && number <= most) return absl::OkStatus();
  return InField(field, Invalid(absl::StrCat(number, " is out of range"),
                                absl::StrCat("give a number from 1 to ", most)));
}

}  // namespace

absl::StatusOr<MeshSpace> MeshSpace::Of(const Mesh& own, const v1::SweepRequest& request) {
  if (own.axes.empty()) {
    return Invalid("the program has no mesh axes to share the devices among",
                   "name them as in --mesh data=1,model=1, and shard arguments with --arg");
  }
  MeshSpace space;
  space.base_ = {.name = own.name, .axes = own.axes};
  space.budget_ = request.max_meshes() == 0 ? kDefaultSweepMeshes : request.max_meshes();
  const int64_t devices = request.device_count();
  RETURN_IF_ERROR(CheckRange("device_count", devices, kMostSweepDevices));
  RETURN_IF_ERROR(CheckRange("max_meshes", space.budget_, kMostSweepMeshes));

  v1::Mesh written;
  WriteMesh(own, written);
  std::vector<char> held(own.axes.size());
  for (const v1::FixedAxis& fixed : request.fixed()) {
    const std::string name = ValidUtf8(fixed.name());
    const auto axis = std::ranges::find(written.axes(), name, &v1::MeshAxis::name);
    if (axis == written.axes().end()) {
      return Invalid(
          absl::StrCat("the mesh ", Spelling(written.axes()), " has no axis `", name, "`"),
          "give --fix one of its axes");
    }
    const int64_t size = fixed.has_size() ? fixed.size() : axis->size();
    RETURN_IF_ERROR(CheckRange("fixed", size, kMostSweepDevices));
    held[axis - written.axes().begin()] = 1;
    space.base_.axes[axis - written.axes().begin()].size = size;
  }
  int64_t taken = 1;
  for (int i = 0; i < std::ssize(held); ++i) {
    if (held[i] == 0) space.free_.push_back(i);
    if (held[i] != 0) taken = SaturatingMultiply(taken, space.base_.axes[i].size);
  }
  space.product_ = devices / taken;
  if (devices % taken == 0 && (!space.free_.empty() || space.product_ == 1)) return space;
  return Invalid(absl::StrCat("the fixed axes span ", FormatCount(taken, "device"),
                              ", and the other axes cannot make that ", FormatCount(devices)),
                 "change --devices or --fix");
}

absl::StatusOr<std::vector<Mesh>> MeshSpace::After(const List<v1::SweepTrial>& trials,
                                                   Context& context) const {
  std::vector<sweep::Sizes> tried;
  for (const v1::SweepTrial& trial : trials) {
    RETURN_IF_ERROR(context.Poll(trial.axes_size()));
    if (std::optional<sweep::Sizes> sizes = SizesOf(trial)) tried.push_back(*std::move(sizes));
  }
  sweep::Sizes start;
  for (const int axis : free_) start.push_back(base_.axes[axis].size);
  ASSIGN_OR_RETURN(const std::vector<sweep::Sizes> next,
                   sweep::NextMeshes(product_, start, budget_, tried, context));
  std::vector<Mesh> meshes;
  for (const sweep::Sizes& sizes : next) {
    RETURN_IF_ERROR(context.Poll(std::ssize(base_.axes)));
    Mesh& mesh = meshes.emplace_back(base_);
    for (size_t i = 0; i < free_.size(); ++i) mesh.axes[free_[i]].size = sizes[i];
  }
  return meshes;
}

std::optional<sweep::Sizes> MeshSpace::SizesOf(const v1::SweepTrial& trial) const {
  if (trial.axes_size() != std::ssize(base_.axes)) return std::nullopt;
  Mesh mesh = base_;
  sweep::Sizes sizes;
  int64_t product = 1;
  for (const int axis : free_) {
    sizes.push_back(mesh.axes[axis].size = trial.axes(axis).size());
    product = SaturatingMultiply(product, sizes.back());
  }
  if (product != product_ || !HasAxes(mesh, trial.axes())) return std::nullopt;
  return sizes;
}

bool HasAxes(const Mesh& mesh, const List<v1::MeshAxis>& axes) {
  return std::ranges::equal(mesh.axes, axes, [](const MeshAxis& a, const v1::MeshAxis& b) {
    return a.size == b.size() && ValidUtf8(a.name) == b.name();
  });
}

}  // namespace shardc::api
