// Moving ranges of a split dimension between the devices that share it.
//
// Halos, slices, pads, concatenations and reversals are all one problem: each device wants a
// window of a long row, of which it holds some other part.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "absl/types/span.h"
#include "core/base/pace.h"
#include "core/ops/builder.h"

namespace shardc {

// A dimension, and the axes that split it.
struct SplitDim {
  int64_t dim = 0;
  AxisList axes;

  int64_t count() const { return GroupSize(axes); }
};

// A tensor along that dimension. Each device has either its tile of it, or all of it.
struct Row {
  ValueId local;
  int64_t size = 0;
  bool split = true;
};

// Elements [from, from + length) of `row` stand at [at, at + length) of the row being read.
struct Segment {
  Row row;
  int64_t from = 0;
  int64_t at = 0;
  int64_t length = 0;
};

// The device with index i wants `width` elements, from starts[i] on. Only the first lengths[i] of
// them matter.
struct Windows {
  // For tiles of a result of `size` elements, when element j needs the `span` elements from
  // first + j * stride on.
  static Windows ForTiles(const SplitDim& split, int64_t size, int64_t first, int64_t stride = 1,
                          int64_t span = 1);

  std::vector<int64_t> starts;
  std::vector<int64_t> lengths;
  int64_t width = 0;
};

// `length` elements go from `offset` in a buffer of `sender` to `receiver`.
struct Message {
  int32_t sender = 0;
  int32_t receiver = 0;
  int64_t offset = 0;
  int64_t length = 0;
};
// The messages of one permute, the longest first. A device sends at most one, and receives at most
// one. The permute costs as much as its longest message.
using Round = std::vector<Message>;

// As few rounds as there can be: the most messages that one device sends or receives.
std::vector<Round> FewestRounds(absl::Span<const Message> messages, int64_t device_count);
// Rounds that cost little in all, for which it may cut messages up. Nothing if it needs more than
// `most_rounds`.
std::optional<std::vector<Round>> CheapRounds(std::vector<Message> messages, int64_t device_count,
                                              int64_t most_rounds);
// The elements that a device receives in them.
int64_t ReceivedLength(absl::Span<const Round> rounds);

// Each device's window. Elements that no segment covers may hold anything. Only what a device
// lacks is sent, in permutes that the rows share, unless a gather is cheaper.
ValueId Fetch(Builder& b, const SplitDim& split, absl::Span<const Segment> segments,
              const Windows& windows);
// The same for any number of segments. If `pace` stops, the window may hold anything.
ValueId Fetch(Builder& b, const SplitDim& split, absl::Span<const Segment> segments,
              const Windows& windows, Pace& pace);

// The same from one row, whose elements stand `dilation` apart from position 0 on, with the scalar
// `fill` between and around them.
ValueId FetchPadded(Builder& b, const SplitDim& split, const Row& row, const Windows& windows,
                    ValueId fill, int64_t dilation = 1);

// Elements [offsets[i], offsets[i] + width) of the local value `x`. Outside it they are `fill`, or
// zero if that is invalid.
ValueId LocalWindow(Builder& b, const SplitDim& split, ValueId x, absl::Span<const int64_t> offsets,
                    int64_t width, ValueId fill);
// The same at an offset known only at run time. Outside `x` the elements may be anything.
ValueId LocalWindow(Builder& b, int64_t dim, ValueId x, ValueId offset, int64_t width);

// The position of the first element of the device's tile.
ValueId TileStart(Builder& b, const SplitDim& split, int64_t tile_size);

// The tile `x` of a dimension of `size` elements, with `fill` in place of its padding.
ValueId MaskPadding(Builder& b, const SplitDim& split, ValueId x, int64_t size, ValueId fill);

// A zero that leaves any sum as it is. For floats that is -0, since -0 + 0 is +0.
ValueId NothingToAdd(Builder& b, ElementType element);

// The `width` elements of the split `row` from the scalar `start` on, with zeros for those that
// other devices hold: so the devices' results add up to the window.
ValueId OwnPart(Builder& b, const SplitDim& split, const Row& row, ValueId start, int64_t width);

// The tiles of the group, end to end.
ValueId GatherAlong(Builder& b, const SplitDim& split, ValueId x);

}  // namespace shardc
