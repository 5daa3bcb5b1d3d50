// The only ways in which data passes between simulated devices.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/inlined_vector.h"
#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "core/check/verify/budget.h"
#include "core/check/verify/devices.h"
#include "core/ir/program.h"

namespace shardc {

// A plan takes a dynamic dimension to divide, so a run in which one does not is inconclusive.
inline constexpr std::string_view kUnevenSize = "UNEVEN_DYNAMIC_SIZE";
absl::Status CheckDivides(const Tensor& whole, int64_t dim, int64_t count);

// By device, the source of the pair of `op` whose target it is, or -1.
std::vector<int> SendersOf(const OpView& op, int devices);

// What a tensor is made of. There may be one for each device, so a short one takes no allocation.
using RecipeKey = absl::InlinedVector<int64_t, 5>;

// Serves one op, which the `active` devices run together. It is an error (a deadlock) if one of
// them needs a device that does not. Devices that get the same data share one tensor.
class Network {
 public:
  using Combine = absl::FunctionRef<Scalar(Scalar, Scalar)>;

  Network(const Devices& devices, const DeviceSet& active, Budget& budget);
  ~Network();

  // `operand` is empty for CollectiveKind::kIndex.
  absl::StatusOr<Lanes> Run(const Collective& collective, const Lanes& operand);
  // Result `index` of one of the user's collectives. `combine` runs its region, if it has one.
  absl::StatusOr<Lanes> RunUserOp(const OpView& op, const std::vector<Lanes>& operands, int index,
                                  ElementType result, Combine combine);

  // Each device's tile. Any padding is zero.
  absl::StatusOr<Lanes> Slice(const Lanes& wholes, Splits splits);
  // The same, for pieces that must be equal.
  absl::StatusOr<Lanes> SliceEvenly(const Lanes& wholes, Splits splits);
  absl::StatusOr<Lanes> Gather(const Lanes& tiles, Splits joins);
  absl::StatusOr<Lanes> Reduce(const Lanes& parts, AxisSpan axes, Combiner combiner);
  absl::StatusOr<Lanes> Unreduce(const Lanes& values, AxisSpan axes, Combiner combiner);

 private:
  using Group = std::vector<int>;
  using Members = std::vector<const Tensor*>;

  // Calls `exchange` once for each group of active devices, with the members' tensors.
  absl::Status ForEachGroup(const Lanes& operand, absl::FunctionRef<Group(int)> group_of,
                            absl::FunctionRef<absl::Status(const Group&, const Members&)> exchange);
  absl::StatusOr<Lanes> Permute(const Lanes& operand, const std::vector<int>& senders);
  absl::StatusOr<Lanes> PermuteOverAxes(const Collective& permute, const Lanes& operand);
  absl::StatusOr<TensorPtr> RaggedResult(const std::vector<Lanes>& operands, const Group& group,
                                         int64_t index);
  absl::StatusOr<TensorPtr> UserResult(const OpView& op, const Members& members, int64_t index,
                                       ElementType result, Combine combine);

  // These remember their results.
  absl::StatusOr<TensorPtr> Cut(const Tensor& whole, const Placement& placement);
  absl::StatusOr<TensorPtr> CutAlong(const Tensor& whole, int64_t dim, int64_t count,
                                     int64_t index);
  absl::StatusOr<TensorPtr> Join(const Members& tiles, DimSpan counts);
  absl::StatusOr<TensorPtr> JoinAlong(const Members& tiles, int64_t dim);
  absl::StatusOr<TensorPtr> Fold(const Members& parts, ElementType result, Combine combine);
  absl::StatusOr<TensorPtr> Make(RecipeKey key, const Type& type,
                                 absl::FunctionRef<void(Tensor&)> fill);

  const Devices& devices_;
  const DeviceSet& active_;
  std::vector<char> is_active_;
  Budget& budget_;
  absl::flat_hash_map<RecipeKey, TensorPtr> made_;
};

}  // namespace shardc
