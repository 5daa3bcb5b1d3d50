// The choice of ops, and the writers of control flow and manual regions.
#include "tests/random/generator.h"

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "absl/strings/str_cat.h"
#include "core/check/verify/devices.h"
#include "tests/random/writer.h"

namespace shardc {
namespace {

using enum ElementType;

constexpr int64_t kMostOps = 6;
constexpr int64_t kMostOpsInRegion = 3;
constexpr int64_t kMostDepth = 2;

void WriteOp(Writer& w);

void WriteBody(Writer& w) {
  w.Repeat(kMostOpsInRegion, [&] { WriteOp(w); });
}

// Results for a region, to which everything that it leaves unused contributes.
NamedList Yield(Writer& w, NamedList results) {
  int64_t next = 0;
  for (const Named& unused : w.Unused()) {
    Named& result = results[next++ % std::ssize(results)];
    const Named change = Coerce(w, unused, result.type);
    result = w.OneIn(2) ? change : w.Op("add", {result, change});
  }
  return results;
}

std::vector<Type> TypesOf(const NamedList& values) {
  std::vector<Type> types;
  for (const Named& value : values) types.push_back(value.type);
  return types;
}

// In a manual region it may differ between devices.
Named SmallCount(Writer& w) {
  const Type type = ScalarType(kI32);
  const Named x = w.PickNumbers(0, 1);
  const Named count =
      w.OneIn(2) && !IsInexact(x.type.element) ? Coerce(w, x, type) : w.PickOf(type);
  return w.Op("remainder", {count, w.Constant(type, 4.0)});
}

// Reads row `counter` of a stack, and writes it back changed, as a scan does.
Named Scan(Writer& w, const Named& stack, const Named& counter) {
  Type row = stack.type;
  row.dims[0] = 1;
  NamedList operands = {stack, counter};
  while (std::ssize(operands) <= stack.rank()) operands.push_back(w.Constant(counter.type, 0.0));
  w.Offer(w.Op("dynamic_slice", operands, row, "slice_sizes = " + ArrayText(row.dims)));
  operands.insert(operands.begin() + 1, Coerce(w, w.PickNumbers(), row));
  return w.Op("dynamic_update_slice", operands, stack.type);
}

void WriteLoop(Writer& w) {
  if (w.depth() >= kMostDepth) return WriteBinary(w);
  const Type count = ScalarType(kI32);
  NamedList carries = {w.PickNumbers()};
  if (w.OneIn(2)) carries.push_back(w.PickNumbers());
  if (w.OneIn(3)) carries.back() = w.Constant(carries.back().type, w.From({0.0, 1.0}));
  const bool counted = !w.OneIn(3);
  const Named limit =
      counted ? w.Constant(count, w.From({2.0, 3.0, 1.0, 4.0, 0.0})) : SmallCount(w);
  carries.insert(carries.begin(), w.Constant(count, 0.0));
  const std::vector<Type> types = TypesOf(carries);
  const std::string test =
      w.Region(types, [&](const NamedList& a) { return NamedList{Compare(w, "LT", a[0], limit)}; });
  const std::string body = w.Region(types, [&](const NamedList& a) {
    if (!counted) w.LetDevicesDiverge();
    NamedList next(a.begin() + 1, a.end());
    if (w.OneIn(4) && a[1].rank() > 0 && a[1].type.dims[0] > 0) next[0] = Scan(w, a[1], a[0]);
    WriteBody(w);
    next = Yield(w, next);
    next.insert(next.begin(), w.Op("add", {a[0], w.Constant(count, 1.0)}));
    return next;
  });
  const NamedList results = w.Ops("while", carries, types, "", {test, body});
  for (size_t i = 1; i < results.size(); ++i) w.Offer(results[i]);
}

void WriteCase(Writer& w) {
  if (w.depth() >= kMostDepth) return WriteUnary(w);
  const Named x = w.PickNumbers();
  const Named index = SmallCount(w);
  std::vector<std::string> branches(w.From({2, 2, 3, 1}));
  for (std::string& branch : branches) {
    branch = w.Region({}, [&](const NamedList&) {
      w.LetDevicesDiverge();
      WriteBody(w);
      return Yield(w, {x});
    });
  }
  w.Offer(w.Op("case", {index}, x.type, "", branches));
}

void WriteBarrier(Writer& w) {
  const NamedList operands = {w.PickAny(), w.PickAny()};
  for (const Named& result : w.Ops("optimization_barrier", operands, TypesOf(operands)))
    w.Offer(result);
}

// The devices that differ along some axes of the first mesh.
struct Groups {
  Groups(const Writer& w, const Dims& axis_indices) {
    const Devices devices(w.meshes());
    AxisList axes;
    for (const int64_t axis : axis_indices)
      axes.push_back(WholeAxis(w.meshes(), 0, static_cast<int>(axis)));
    size = CountAlong(axes);
    for (const int device : devices.All()) {
      if (devices.Index(device, axes) != 0) continue;
      for (const int member : devices.Group(device, axes)) ids.push_back(member);
    }
  }
  std::string Text() const {
    return absl::StrCat(kChannel, ", replica_groups = ", MatrixText(ids, size));
  }
  std::string GlobalText() const { return Text() + ", use_global_device_ids"; }

  static constexpr std::string_view kChannel =
      "channel_handle = #stablehlo.channel_handle<handle = 1, type = 1>";
  int64_t size = 1;
  Dims ids;
};

Named AllReduce(Writer& w, const Named& x, const Dims& axes) {
  if (axes.empty()) return x;
  const ElementType element = x.type.element;
  return w.Op("all_reduce", {x}, x.type, Groups(w, axes).GlobalText(),
              {ReductionOf(w, SomeCombiner(w, element), element).region});
}

// A shift along each group, which may leave its first device with zeros.
Named Permute(Writer& w, const Named& x, const Groups& groups) {
  const int64_t senders = groups.size - (w.OneIn(3) && groups.size > 1 ? 1 : 0);
  Dims pairs;
  for (int64_t start = 0; start < std::ssize(groups.ids); start += groups.size) {
    for (int64_t i = 0; i < senders; ++i) {
      pairs.insert(pairs.end(), {groups.ids[start + i], groups.ids[start + (i + 1) % groups.size]});
    }
  }
  return w.Op("collective_permute", {x}, x.type,
              absl::StrCat(Groups::kChannel, ", source_target_pairs = ", MatrixText(pairs, 2)));
}

void WriteCollective(Writer& w) {
  Dims axes = w.CollectiveAxes();
  if (axes.empty()) return WriteDot(w);
  w.Shuffle(axes);
  axes.resize(w.Between(1, std::ssize(axes)));
  const Groups groups(w, axes);
  const Named x = w.PickNumbers(1);
  const int64_t split = w.Below(x.rank());
  const int64_t joined = w.Below(x.rank());
  Type result = x.type;
  const int64_t kind = w.Below(result.dims[split] % groups.size == 0 ? 7 : 3);
  if (kind == 0) return w.Offer(AllReduce(w, x, axes));
  if (kind == 1) return w.Offer(Permute(w, x, groups));
  if (kind != 2) result.dims[split] /= groups.size;
  if (kind == 3 || kind == 4) {
    return w.Offer(
        w.Op("reduce_scatter", {x}, result,
             absl::StrCat(groups.GlobalText(), ", scatter_dimension = ", split, " : i64"),
             {ReductionOf(w, Combiner::kSum, result.element).region}));
  }
  result.dims[joined] *= groups.size;
  if (kind == 2) {
    return w.Offer(
        w.Op("all_gather", {x}, result,
             absl::StrCat(groups.GlobalText(), ", all_gather_dim = ", joined, " : i64")));
  }
  w.Offer(w.Op("all_to_all", {x}, result,
               absl::StrCat(groups.Text(), ", split_dimension = ", split,
                            " : i64, concat_dimension = ", joined,
                            " : i64, split_count = ", groups.size, " : i64")));
}

// The judge would need XLA's own partitioner for a manual region, so it gets none.
void WriteManual(Writer& w) {
  Dims axes = w.FreeAxes();
  if (axes.empty() || w.depth() >= kMostDepth || w.for_judge()) return WriteCollective(w);
  w.Shuffle(axes);
  axes.resize(w.Between(1, std::ssize(axes)));
  const auto body = [&] {
    w.Repeat(kMostOpsInRegion, [&] { w.OneIn(3) ? WriteCollective(w) : WriteOp(w); });
  };
  const auto finish = [&](const Named& x, const Dims& rest) { return AllReduce(w, x, rest); };
  for (const Named& result : w.Manual(axes, body, finish)) w.Offer(result);
}

void WriteOp(Writer& w) {
  // An op that is listed twice is chosen twice as often.
  static constexpr auto kWriters = std::to_array<OpWriter*>({
      WriteUnary,
      WriteBinary,
      WriteBinary,
      WriteBinary,
      WriteSelect,
      WriteConvert,
      WriteSource,
      WriteBroadcast,
      WriteTranspose,
      WriteReshape,
      WriteReshape,
      WriteSlice,
      WritePad,
      WriteReverse,
      WriteConcatenate,
      WriteRoll,
      WriteDynamicSlice,
      WriteDynamicUpdate,
      WriteGather,
      WriteScatter,
      WriteDot,
      WriteDot,
      WriteDot,
      WriteRaggedDot,
      WriteConvolution,
      WriteConvolution,
      WriteReduce,
      WriteReduce,
      WriteArgmax,
      WriteReduceWindow,
      WriteCumulative,
      WriteSelectAndScatter,
      WriteSort,
      WriteTopK,
      WriteRoutine,
      WriteBarrier,
      WriteLoop,
      WriteLoop,
      WriteCase,
      WriteManual,
      WriteManual,
      WriteGather,
      WriteScatter,
      WriteSortedEnd,
      WriteLongTopK,
      WritePoolGradient,
      WriteBatchedRaggedDot,
      WriteShifts,
      WriteShifts,
      WriteFolded,
  });
  w.From(kWriters)(w);
}

std::string Write(Recipe& recipe, Random* random, Audience audience) {
  Writer w(recipe, random, audience);
  w.Repeat(kMostOps, [&] { WriteOp(w); });
  return w.Finish();
}

}  // namespace

Recipe RandomRecipe(uint64_t seed, Audience audience) {
  Recipe recipe;
  Random random(Random(seed).Next());
  Write(recipe, &random, audience);
  return recipe;
}

std::string RandomChains(uint64_t seed) {
  Recipe recipe;
  Random random(Random(seed).Next());
  Writer w(recipe, &random, Audience::kShardc);
  w.Repeat(kMostOpsInRegion, [&] { w.From({WriteShifts, WriteShifts, WriteFolded, WriteOp})(w); });
  return w.Finish();
}

std::string ProgramText(Recipe recipe, Audience audience) {
  return Write(recipe, nullptr, audience);
}

}  // namespace shardc
