#include "core/plan/restructure/frames.h"

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <functional>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/container/btree_map.h"
#include "absl/container/btree_set.h"
#include "absl/container/flat_hash_set.h"
#include "core/base/allowances.h"
#include "core/base/arithmetic.h"
#include "core/cost/work.h"

namespace shardc::restructure {
namespace {

using ClassId = DimClasses::ClassId;

// How many times as long a tile may grow. Moving a slice to new tiles is several passes over it
// too.
constexpr double kMostGrowth = 4;
constexpr int64_t kMostCandidates = 16;

// One dimension of a value, as the op that makes or uses it has it.
struct End {
  ValueId value;
  bool tied = false;  // If not, it has no frame.
};

// A range of `length` elements along `dim` goes from one op to another, where it is `shift`
// earlier.
struct Flow {
  End maker;
  End user;
  int64_t dim = 0;
  int64_t shift = 0;
  int64_t length = 0;
  double row_bytes = 0;
};

class FrameChooser {
 public:
  FrameChooser(const Simplified& simplified, const Chains& chains, DimClasses& classes)
      : simplified_(simplified),
        program_(*simplified.program),
        chains_(chains),
        classes_(classes) {}

  Frames Run(absl::Span<const OpId> ops) && {
    for (const OpId id : ops) AddFlows(program_.op(id));
    AddResultFlows(program_.interface().main);
    for (const OpId id : ops) NoteFlops(program_.op(id));
    // A frame comes from a larger value, so those are settled first.
    absl::btree_map<std::pair<int64_t, ClassId>, std::vector<const Flow*>, std::greater<>> by_class;
    for (const Flow& flow : flows_) {
      for (const End& end : {flow.maker, flow.user}) {
        if (end.tied) by_class[{SizeOf(end, flow), ClassOf(end, flow)}].push_back(&flow);
      }
    }
    for (const auto& [key, flows] : by_class) Choose(key.second, key.first, flows);
    return std::move(frames_);
  }

 private:
  int64_t SizeOf(const End& end, const Flow& flow) const {
    return program_.type(end.value).dims[flow.dim];
  }
  ClassId ClassOf(const End& end, const Flow& flow) const {
    return end.tied ? classes_.Of(end.value, flow.dim) : ClassId();
  }
  Frame FrameOf(const End& end, const Flow& flow) const {
    const auto found = frames_.find(ClassOf(end, flow));
    return found == frames_.end() ? Frame{SizeOf(end, flow), 0} : found->second;
  }
  int64_t DevicesAlong(const End& end, const Flow& flow) const {
    return GroupSize(program_.tables()[simplified_.shardings.values[end.value]].dim(flow.dim));
  }

  void AddFlows(ValueId value, RegionId region, absl::FunctionRef<bool(int64_t)> tied) {
    const Type& type = program_.type(value);
    if (!type.IsStatic() || type.ElementCount() == 0 || type.rank() == 0) return;
    for (const Patch& patch : chains_.PatchesOf(value, region)) {
      if (patch.IsFill() || simplified_.recomputed[patch.source] != 0) continue;
      const auto bytes = static_cast<double>(type.WithDims(patch.box.sizes).Bytes());
      for (int64_t d = 0; d < type.rank(); ++d) {
        const Flow flow{{patch.source, classes_.ResultTie(patch.source, d) != nullptr},
                        {value, tied(d)},
                        d,
                        patch.from[d] - patch.box.starts[d],
                        patch.box.sizes[d],
                        bytes / static_cast<double>(patch.box.sizes[d])};
        const bool unchanged =
            flow.length == type.dims[d] && flow.length == SizeOf(flow.maker, flow);
        if (unchanged && flow.maker.tied && flow.user.tied) {
          classes_.Join(ClassOf(flow.maker, flow), ClassOf(flow.user, flow));
        } else if (flow.maker.tied || flow.user.tied) {
          flows_.push_back(flow);
        }
      }
    }
  }

  void AddResultFlows(RegionId region) {
    for (const ValueId result : program_.region(region).results)
      AddFlows(result, region, [](int64_t) { return false; });
  }

  void AddFlows(const OpView& op) {
    if (op.result_count() == 1 && chains_.Of(op.result()) != nullptr) return;
    for (int i = 0; i < op.operand_count(); ++i) {
      AddFlows(op.operand(i), op.parent(),
               [&](int64_t d) { return classes_.OperandTie(op, i, d) != nullptr; });
    }
    for (const RegionId region : op.regions()) AddResultFlows(region);
  }

  void NoteFlops(const OpView& op) {
    if (classes_.rule(op.id()) == nullptr || Flops(op).value == 0) return;
    for (int i = 0; i < op.operand_count(); ++i) {
      for (int64_t d = 0; d < op.operand_type(i).rank(); ++d) {
        if (classes_.OperandTie(op, i, d) != nullptr)
          with_flops_.insert(classes_.Of(op.operand(i), d));
      }
    }
  }

  // About what a device receives: as many rows as the borders of tiles lie apart in the two frames.
  static double BytesOf(const Flow& flow, const Frame& maker, const Frame& user, int64_t devices) {
    const int64_t made = CeilDivide(maker.size, devices);
    const int64_t used = CeilDivide(user.size, devices);
    const auto apart = [&](int64_t border) {
      return std::abs(border * (used - made) + maker.offset + flow.shift - user.offset);
    };
    const int64_t rows =
        std::min({std::max(apart(1), apart(devices - 1)), flow.length, std::max(made, used)});
    return devices == 1 ? 0
                        : static_cast<double>(rows) * flow.row_bytes / static_cast<double>(devices);
  }

  // What is smaller and not yet settled is taken to follow.
  double BytesIn(ClassId id, int64_t size, const Frame& frame, int64_t devices,
                 absl::Span<const Flow* const> flows) const {
    double bytes = 0;
    for (const Flow* flow : flows) {
      const auto follows = [&](const End& end) { return end.tied && SizeOf(end, *flow) < size; };
      const auto frame_of = [&](const End& end) {
        return ClassOf(end, *flow) == id ? frame : FrameOf(end, *flow);
      };
      const bool whole = !flow->maker.tied && DevicesAlong(flow->maker, *flow) == 1;
      if (whole || follows(flow->maker) || follows(flow->user)) continue;
      bytes += BytesOf(*flow, frame_of(flow->maker), frame_of(flow->user), devices);
    }
    return bytes;
  }

  void Choose(ClassId id, int64_t size, absl::Span<const Flow* const> flows) {
    absl::btree_set<Frame> candidates;
    int64_t devices = 1;
    for (const Flow* flow : flows) {
      const bool makes = ClassOf(flow->maker, *flow) == id;
      const End& other = makes ? flow->user : flow->maker;
      Frame frame = FrameOf(other, *flow);
      frame.offset += makes ? -flow->shift : flow->shift;
      if (frame.size == size || frame.offset < 0 || frame.offset + size > frame.size) continue;
      if (std::ssize(candidates) < kMostCandidates) candidates.insert(frame);
      devices = std::max(devices, DevicesAlong(other, *flow));
    }
    const double most_growth = with_flops_.contains(id) ? 1 + kFlopAllowance : kMostGrowth;
    double least = BytesIn(id, size, {size, 0}, devices, flows);
    for (const Frame& frame : candidates) {
      const auto tile = [&](int64_t of) { return static_cast<double>(CeilDivide(of, devices)); };
      const double bytes = BytesIn(id, size, frame, devices, flows);
      if (bytes >= least || tile(frame.size) > most_growth * tile(size)) continue;
      least = bytes;
      frames_[id] = frame;
    }
  }

  const Simplified& simplified_;
  const Program& program_;
  const Chains& chains_;
  DimClasses& classes_;
  std::vector<Flow> flows_;
  absl::flat_hash_set<ClassId> with_flops_;
  Frames frames_;
};

}  // namespace

Frames ChooseFrames(const Simplified& simplified, absl::Span<const OpId> ops, const Chains& chains,
                    DimClasses& classes) {
  return FrameChooser(simplified, chains, classes).Run(ops);
}

}  // namespace shardc::restructure
