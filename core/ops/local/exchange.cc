#include "core/ops/local/exchange.h"

#include <algorithm>
#include <cstdint>
#include <limits>
#include <optional>
#include <tuple>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "core/base/arithmetic.h"
#include "core/ir/exact_identity.h"
#include "core/ir/literal.h"
#include "core/ops/local/positions.h"

namespace shardc {
namespace {

// More permutes than this for one row would be slower than a gather, whatever their bytes.
constexpr int64_t kMaxRounds = 32;
// The same for all the rows of one fetch.
constexpr int64_t kMaxSharedRounds = 256;
// In a list by device: any value will do.
constexpr int64_t kAny = std::numeric_limits<int64_t>::min();

// `length` elements go from `offset` in a buffer of `sender` to `at` in the window of `receiver`.
struct Piece {
  int32_t sender = 0;
  int32_t receiver = 0;
  int64_t offset = 0;
  int64_t at = 0;
  int64_t length = 0;
};
using Pieces = std::vector<Piece>;

// A local value, and the piece of it that each device puts in its window, if any.
struct Buffer {
  ValueId local;
  Pieces pieces;
};

// The scalar values[i] on the device with index i: a constant, a multiple of i, or a look-up.
ValueId PerDevice(Builder& b, const SplitDim& split, absl::Span<const int64_t> values) {
  std::vector<int64_t> known;
  for (int64_t i = 0; i < std::ssize(values); ++i) {
    if (values[i] != kAny) known.push_back(i);
  }
  if (known.empty()) return b.Index(0);
  const int64_t slope =
      known.size() == 1 ? 0 : (values[known[1]] - values[known[0]]) / (known[1] - known[0]);
  const int64_t base = values[known[0]] - slope * known[0];
  const bool fits = std::abs(base) < (int64_t{1} << (BitWidth(b.index_type()) - 2));
  if (fits && absl::c_all_of(known, [&](int64_t i) { return values[i] == base + slope * i; })) {
    if (slope == 0) return b.Index(base);
    const ValueId scaled = TileStart(b, split, slope);
    return base == 0 ? scaled : b.Binary(OpKind::kAdd, scaled, b.Index(base));
  }
  std::vector<int64_t> table(values.begin(), values.end());
  std::ranges::replace(table, kAny, 0);
  return OfDevice(b, split, table);
}

// Calls `visit` with each device, and the range of `segment`'s row that it wants and where.
template <typename Visit>
void ForEachOverlap(const Segment& segment, const Windows& windows, Visit visit) {
  for (int32_t i = 0; i < std::ssize(windows.starts); ++i) {
    const int64_t start = windows.starts[i];
    const int64_t low = std::max(start, segment.at);
    const int64_t high = std::min(start + windows.lengths[i], segment.at + segment.length);
    if (low < high) visit(i, segment.from + low - segment.at, low - start, high - low);
  }
}

bool InSendingOrder(const Piece& a, const Piece& b) {
  return std::tie(a.receiver, a.sender, a.offset, a.at) <
         std::tie(b.receiver, b.sender, b.offset, b.at);
}

// What devices lack of some split rows, and the permutes that bring it. Offsets are into the rows'
// tiles, end to end.
struct Delivery {
  // Pieces that touch in the sender's buffer travel as one message.
  void Pack(int64_t device_count, int64_t most_rounds) {
    absl::c_sort(pieces, InSendingOrder);
    std::vector<Message> messages;
    for (const Piece& piece : pieces) {
      Message* last = messages.empty() ? nullptr : &messages.back();
      if (last != nullptr && last->sender == piece.sender && last->receiver == piece.receiver &&
          piece.offset <= last->offset + last->length) {
        last->length = std::max(last->length, piece.offset + piece.length - last->offset);
      } else {
        messages.push_back({piece.sender, piece.receiver, piece.offset, piece.length});
      }
    }
    rounds = CheapRounds(std::move(messages), device_count, most_rounds);
  }

  Values tiles;
  Pieces pieces;
  std::optional<std::vector<Round>> rounds;  // Nothing if gathering is better.
};

class Fetcher {
 public:
  Fetcher(Builder& b, const SplitDim& split, const Windows& windows, Pace& pace)
      : b_(b), split_(split), windows_(windows), pace_(pace) {}

  // Takes the segments of each row.
  void AddRows(absl::Span<const absl::Span<const Segment>> rows) {
    const int64_t most_rounds = std::min(kMaxRounds * std::ssize(rows), kMaxSharedRounds);
    std::vector<SplitRow> split_rows;
    for (const absl::Span<const Segment> segments : rows) {
      if (!Go()) return;
      const Row& row = segments.front().row;
      if (!row.split) {
        AddWhole(row.local, segments);
      } else if (std::optional<SplitRow> located = Locate(segments, most_rounds)) {
        split_rows.push_back(*std::move(located));
      } else {
        AddWhole(GatherAlong(b_, split_, row.local), segments);
      }
    }
    const std::optional<Delivery> shared = SharedDelivery(split_rows, most_rounds);
    for (const auto& [segments, own, delivery] : split_rows) {
      if (!Go()) return;
      if (!shared && !delivery.rounds) {
        AddWhole(GatherAlong(b_, split_, delivery.tiles[0]), segments);
        continue;
      }
      buffers_.insert(buffers_.end(), own.begin(), own.end());
      if (!shared) Deliver(delivery);
    }
    if (shared) Deliver(*shared);
  }

  ValueId Assemble(const Type& like) {
    std::erase_if(buffers_, [](const Buffer& buffer) { return buffer.pieces.empty(); });
    const std::optional<ValueId> joined = Go() ? Concatenated(like) : std::nullopt;
    const ValueId window = joined ? *joined : Overlaid();
    if (Go()) return window;
    Dims shape = like.dims;
    shape[split_.dim] = windows_.width;
    return b_.Broadcast(b_.Zero(like.element), shape);
  }

 private:
  struct SplitRow {
    absl::Span<const Segment> segments;
    std::vector<Buffer> own;  // What devices hold of their windows.
    Delivery delivery;        // Of the rest, if the row is fetched alone.
  };

  // Counts the work on one segment or buffer: some ops, and a look at each device.
  bool Go() const {
    constexpr int64_t kStepsOfOps = 256;
    return pace_.Go(kStepsOfOps + split_.count());
  }

  int64_t Length(ValueId tile) const { return b_.type(tile).dims[split_.dim]; }
  int64_t GatheredLength(ValueId tile) const { return Length(tile) * (split_.count() - 1); }

  void AddWhole(ValueId whole, absl::Span<const Segment> segments) {
    for (const Segment& segment : segments) {
      if (!Go()) return;
      Pieces& pieces = buffers_.emplace_back(Buffer{whole, {}}).pieces;
      ForEachOverlap(segment, windows_, [&](int32_t i, int64_t from, int64_t at, int64_t length) {
        pieces.push_back({i, i, from, at, length});
      });
    }
  }

  // Nothing if a window spans too many tiles.
  std::optional<SplitRow> Locate(absl::Span<const Segment> segments, int64_t most_rounds) const {
    const ValueId tile = segments.front().row.local;
    const int64_t tile_size = Length(tile);
    SplitRow row{.segments = segments, .delivery = {.tiles = {tile}}};
    Delivery& delivery = row.delivery;
    for (const Segment& segment : segments) {
      if (!Go()) break;
      if (std::min(segment.length, windows_.width) / tile_size > most_rounds) return std::nullopt;
      Pieces& kept = row.own.emplace_back(Buffer{tile, {}}).pieces;
      ForEachOverlap(segment, windows_, [&](int32_t i, int64_t from, int64_t at, int64_t length) {
        for (int64_t done = 0; done < length;) {
          const auto sender = static_cast<int32_t>((from + done) / tile_size);
          const int64_t offset = (from + done) % tile_size;
          const int64_t part = std::min(length - done, tile_size - offset);
          (sender == i ? kept : delivery.pieces).push_back({sender, i, offset, at + done, part});
          done += part;
        }
      });
    }
    delivery.Pack(split_.count(), kMaxRounds);
    if (delivery.rounds && ReceivedLength(*delivery.rounds) > GatheredLength(tile))
      delivery.rounds.reset();
    return row;
  }

  // One delivery for all the rows, if that moves less than one for each. In a concatenation each
  // row goes to few devices, which leaves most of its own permutes idle.
  std::optional<Delivery> SharedDelivery(absl::Span<const SplitRow> rows,
                                         int64_t most_rounds) const {
    std::vector<const SplitRow*> sent;
    for (const SplitRow& row : rows) {
      if (!row.delivery.pieces.empty()) sent.push_back(&row);
    }
    if (sent.size() < 2) return std::nullopt;
    // In the order of the windows, what one device sends to another is contiguous.
    std::ranges::stable_sort(sent, {}, [](const SplitRow* row) { return row->segments[0].at; });
    Delivery shared;
    int64_t start = 0;
    int64_t received_apart = 0;
    for (const SplitRow* row : sent) {
      const auto& [tiles, pieces, rounds] = row->delivery;
      received_apart += rounds ? ReceivedLength(*rounds) : GatheredLength(tiles[0]);
      shared.tiles.push_back(tiles[0]);
      for (const Piece& piece : pieces) shared.pieces.emplace_back(piece).offset += start;
      start += Length(tiles[0]);
    }
    shared.Pack(split_.count(), most_rounds);
    if (!shared.rounds || ReceivedLength(*shared.rounds) >= received_apart) return std::nullopt;
    return shared;
  }

  void Deliver(const Delivery& delivery) {
    const ValueId outbox = b_.Concatenate(delivery.tiles, split_.dim);
    for (const Round& round : *delivery.rounds) {
      const int64_t length = round.front().length;
      std::vector<int64_t> offsets(split_.count(), kAny);
      Collective permute{.kind = CollectiveKind::kPermute, .axes = split_.axes};
      permute.sources.assign(split_.count(), -1);
      for (const Message& message : round) {
        offsets[message.sender] = std::min(message.offset, Length(outbox) - length);
        permute.sources[message.receiver] = message.sender;
      }
      const ValueId sent = LocalWindow(b_, split_, outbox, offsets, length, ValueId());
      Unpack(b_.Run(permute, sent), round, offsets, delivery.pieces);
    }
  }

  // `received` starts at offsets[i] of the buffer of sender i. A device may find several pieces in
  // it, and each goes in another Buffer.
  void Unpack(ValueId received, const Round& round, absl::Span<const int64_t> offsets,
              const Pieces& pieces) {
    const size_t first = buffers_.size();
    for (const Message& message : round) {
      size_t next = first;
      for (const Piece& piece : std::ranges::equal_range(
               pieces, std::pair(message.receiver, message.sender), {},
               [](const Piece& p) { return std::pair(p.receiver, p.sender); })) {
        const int64_t low = std::max(piece.offset, message.offset);
        const int64_t high = std::min(piece.offset + piece.length, message.offset + message.length);
        if (low >= high) continue;
        if (next == buffers_.size()) buffers_.push_back({received, {}});
        buffers_[next++].pieces.push_back({piece.sender, piece.receiver,
                                           low - offsets[piece.sender],
                                           piece.at + low - piece.offset, high - low});
      }
    }
  }

  // The usual halo: every device puts each buffer in the same place.
  std::optional<ValueId> Concatenated(const Type& like) {
    struct Part {
      int64_t low, high, shift;
      ValueId local;
    };
    std::vector<Part> parts;
    for (const auto& [local, pieces] : buffers_) {
      Part part{windows_.width, 0, pieces.front().offset - pieces.front().at, local};
      for (const Piece& piece : pieces) {
        if (piece.offset - piece.at != part.shift) return std::nullopt;
        part.low = std::min(part.low, piece.at);
        part.high = std::max(part.high, piece.at + piece.length);
      }
      parts.push_back(part);
    }
    absl::c_sort(parts, [](const Part& a, const Part& b) { return a.low < b.low; });
    for (size_t i = 1; i < parts.size(); ++i) {
      if (parts[i].low < parts[i - 1].high) return std::nullopt;
    }
    Values values;
    int64_t end = 0;
    const auto skip_to = [&](int64_t position) {
      Dims shape = like.dims;
      shape[split_.dim] = position - end;
      if (position > end) values.push_back(b_.Broadcast(b_.Zero(like.element), shape));
    };
    for (const Part& part : parts) {
      skip_to(part.low);
      values.push_back(
          b_.Slice(part.local, split_.dim, part.low + part.shift, part.high + part.shift));
      end = part.high;
    }
    skip_to(windows_.width);
    return b_.Concatenate(values, split_.dim);
  }

  // In general: each buffer is shifted into place, and laid over those before it.
  ValueId Overlaid() {
    ValueId window;
    for (const auto& [local, pieces] : buffers_) {
      if (!Go()) break;
      std::vector<int64_t> shifts(split_.count(), kAny);
      std::vector<int64_t> lows(split_.count());
      std::vector<int64_t> highs(split_.count());
      for (const Piece& piece : pieces) {
        shifts[piece.receiver] = piece.offset - piece.at;
        lows[piece.receiver] = piece.at;
        highs[piece.receiver] = piece.at + piece.length;
      }
      const ValueId shifted = LocalWindow(b_, split_, local, shifts, windows_.width, ValueId());
      if (!window.valid()) {
        window = shifted;
        continue;
      }
      const ValueId low = PerDevice(b_, split_, lows);
      const ValueId high = PerDevice(b_, split_, highs);
      window = b_.Select(b_.InRange(b_.type(shifted).dims, split_.dim, low, high), shifted, window);
    }
    return window;
  }

  Builder& b_;
  const SplitDim& split_;
  const Windows& windows_;
  Pace& pace_;
  std::vector<Buffer> buffers_;
};

// Puts `fill` where the windows reach outside a row of `size` elements.
ValueId MaskOutside(Builder& b, const SplitDim& split, ValueId x, const Windows& windows,
                    int64_t size, ValueId fill) {
  std::vector<int64_t> lows;
  std::vector<int64_t> highs;
  bool reaches_outside = false;
  for (size_t i = 0; i < windows.starts.size(); ++i) {
    const int64_t start = windows.starts[i];
    reaches_outside |= windows.lengths[i] > 0 && (start < 0 || start + windows.lengths[i] > size);
    // Padding can be longer than the index type counts. Within reach, bounds stay multiples of i.
    const int64_t reach = size + windows.width * split.count();
    lows.push_back(std::clamp(-start, -reach, reach));
    highs.push_back(std::clamp(size - start, -reach, reach));
  }
  if (!reaches_outside) return x;
  const ValueId low = PerDevice(b, split, lows);
  const ValueId high = PerDevice(b, split, highs);
  return b.Select(b.InRange(b.type(x).dims, split.dim, low, high), x, fill);
}

}  // namespace

Windows Windows::ForTiles(const SplitDim& split, int64_t size, int64_t first, int64_t stride,
                          int64_t span) {
  const int64_t tile = CeilDivide(size, split.count());
  Windows windows{.width = (tile - 1) * stride + span};
  for (int64_t i = 0; i < split.count(); ++i) {
    const int64_t real = std::min(tile, size - i * tile);
    windows.starts.push_back(first + i * tile * stride);
    windows.lengths.push_back(real > 0 ? (real - 1) * stride + span : 0);
  }
  return windows;
}

ValueId Fetch(Builder& b, const SplitDim& split, absl::Span<const Segment> segments,
              const Windows& windows) {
  Pace pace;
  return Fetch(b, split, segments, windows, pace);
}

ValueId Fetch(Builder& b, const SplitDim& split, absl::Span<const Segment> segments,
              const Windows& windows, Pace& pace) {
  std::vector<Segment> sorted(segments.begin(), segments.end());
  absl::c_sort(sorted, [](const Segment& x, const Segment& y) {
    return std::tuple(x.row.local, x.row.split, x.at) < std::tuple(y.row.local, y.row.split, y.at);
  });
  std::vector<absl::Span<const Segment>> rows;
  for (absl::Span<const Segment> rest = sorted; !rest.empty();) {
    const Row& row = rest.front().row;
    size_t count = 1;
    while (count < rest.size() && rest[count].row.local == row.local &&
           rest[count].row.split == row.split) {
      ++count;
    }
    rows.push_back(rest.first(count));
    rest.remove_prefix(count);
  }
  Fetcher fetcher(b, split, windows, pace);
  fetcher.AddRows(rows);
  return fetcher.Assemble(b.type(segments.front().row.local));
}

ValueId FetchPadded(Builder& b, const SplitDim& split, const Row& row, const Windows& windows,
                    ValueId fill, int64_t dilation) {
  Windows elements{.width = CeilDivide(windows.width, dilation)};
  std::vector<int64_t> offsets;
  for (size_t i = 0; i < windows.starts.size(); ++i) {
    const int64_t start = windows.starts[i];
    const int64_t first = CeilDivide(start, dilation);
    elements.starts.push_back(first);
    elements.lengths.push_back(CeilDivide(start + windows.lengths[i], dilation) - first);
    offsets.push_back(start - first * dilation);
  }
  ValueId x = Fetch(b, split, {{.row = row, .length = row.size}}, elements);
  x = MaskOutside(b, split, x, elements, row.size, fill);
  x = b.Pad(x, fill, split.dim, 0, 0, dilation - 1);
  return LocalWindow(b, split, x, offsets, windows.width, fill);
}

ValueId LocalWindow(Builder& b, const SplitDim& split, ValueId x, absl::Span<const int64_t> offsets,
                    int64_t width, ValueId fill) {
  const int64_t size = b.type(x).dims[split.dim];
  int64_t least = std::numeric_limits<int64_t>::max();
  int64_t most = kAny;
  for (const int64_t offset : offsets) {
    if (offset != kAny) least = std::min(least, offset);
    most = std::max(most, offset);
  }
  const int64_t low = std::max<int64_t>(-least, 0);
  const int64_t high = std::max<int64_t>(most + width - size, 0);
  if (low + high > 0)
    x = b.Pad(x, fill.valid() ? fill : b.Zero(b.type(x).element), split.dim, low, high);
  if (least == most) return b.Slice(x, split.dim, least + low, least + low + width);
  std::vector<int64_t> starts;
  for (const int64_t offset : offsets) starts.push_back(offset == kAny ? kAny : offset + low);
  return b.DynamicSlice(x, split.dim, PerDevice(b, split, starts), width);
}

ValueId LocalWindow(Builder& b, int64_t dim, ValueId x, ValueId offset, int64_t width) {
  // A window that is clamped to the padded value has no element of `x` that matters.
  const ValueId padded = b.Pad(x, b.Zero(b.type(x).element), dim, width - 1, width - 1);
  return b.DynamicSlice(padded, dim, b.Binary(OpKind::kAdd, offset, b.Index(width - 1)), width);
}

ValueId TileStart(Builder& b, const SplitDim& split, int64_t tile_size) {
  const ValueId index = b.DeviceIndex(split.axes);
  return tile_size == 1 ? index : b.Binary(OpKind::kMultiply, index, b.Index(tile_size));
}

ValueId MaskPadding(Builder& b, const SplitDim& split, ValueId x, int64_t size, ValueId fill) {
  if (size == kDynamic || size % split.count() == 0) return x;
  const Dims& shape = b.type(x).dims;
  const ValueId start = TileStart(b, split, shape[split.dim]);
  const ValueId real = b.Binary(OpKind::kSubtract, b.Index(size), start);
  return b.Select(b.InRange(shape, split.dim, b.Index(0), real), x, fill);
}

ValueId NothingToAdd(Builder& b, ElementType element) {
  return b.Constant({.element = element},
                    ScalarLiteral(ExactIdentity(Combiner::kSum, element), element));
}

ValueId OwnPart(Builder& b, const SplitDim& split, const Row& row, ValueId start, int64_t width) {
  const int64_t tile = b.type(row.local).dims[split.dim];
  const ValueId tile_start = TileStart(b, split, tile);
  const ValueId offset = b.Binary(OpKind::kSubtract, start, tile_start);
  // Cut the tile down first, so that the work is that of the window and not of the tile.
  const int64_t kept = std::min(width, tile);
  const ValueId at_least_zero = b.Binary(OpKind::kMaximum, offset, b.Index(0));
  const ValueId kept_start = b.Binary(OpKind::kMinimum, at_least_zero, b.Index(tile - kept));
  const ValueId part = b.DynamicSlice(row.local, split.dim, kept_start, kept);
  const ValueId window =
      LocalWindow(b, split.dim, part, b.Binary(OpKind::kSubtract, offset, kept_start), width);
  // The window lies inside the row, so it never reaches the tile's padding.
  const ValueId low = b.Binary(OpKind::kSubtract, tile_start, start);
  const ValueId high = b.Binary(OpKind::kAdd, low, b.Index(tile));
  const ValueId own = b.InRange(b.type(window).dims, split.dim, low, high);
  return b.Select(own, window, NothingToAdd(b, b.type(window).element));
}

ValueId GatherAlong(Builder& b, const SplitDim& split, ValueId x) {
  Collective gather{.kind = CollectiveKind::kAllGather, .axes = AsSet(split.axes)};
  gather.joins.resize(b.type(x).rank());
  gather.joins[split.dim] = split.axes;
  return b.Run(gather, x);
}

}  // namespace shardc
