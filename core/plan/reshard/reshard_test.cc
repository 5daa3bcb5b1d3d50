#include <gmock/gmock.h>
#include <google/protobuf/struct.pb.h>
#include <google/protobuf/util/json_util.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <cstdint>
#include <fstream>
#include <map>
#include <numeric>
#include <random>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "core/base/limits.h"
#include "core/ir/parse_type.h"
#include "core/ir/spec.h"
#include "core/plan/reshard/resharder.h"

namespace shardc {
namespace {

using enum CollectiveKind;
using Price = std::pair<int64_t, int>;  // Bytes and collectives.
using Numbers = std::vector<int64_t>;

struct World {
  explicit World(const std::vector<std::string>& meshes) {
    for (const std::string& mesh : meshes) tables.meshes().push_back(*ParseMesh(mesh, {}));
  }
  Sharding Spec(const std::string& spec, int rank, int mesh = 0) {
    return ParseSpec(spec, tables.meshes(), mesh, rank)->ToSharding(rank);
  }
  const ReshardPlan& Plan(const Type& type, const Sharding& from, const Sharding& to,
                          AxisSpan manual = {}) {
    const ReshardPlan& plan =
        resharder.Plan(tables.Intern(type), tables.Intern(from), tables.Intern(to), manual);
    EXPECT_GE(
        resharder.EstimateBytes(tables.Intern(type), tables.Intern(from), tables.Intern(to),
                                manual),
        resharder.FewestBytes(tables.Intern(type), tables.Intern(from), tables.Intern(to), manual));
    return plan;
  }
  Price PriceOf(const ReshardPlan& plan) {
    const auto moves = [&](const ReshardStep& step) { return tables[step.collective].MovesData(); };
    return {plan.bytes, std::ranges::count_if(plan.steps, moves)};
  }
  std::string Describe(const Type& type, const Sharding& from, const Sharding& to) {
    return absl::StrCat(FormatType(type), " ", FormatSpec(tables.meshes(), from), " -> ",
                        FormatSpec(tables.meshes(), to));
  }

  Tables tables;
  Context context;
  Resharder resharder{tables, context};
};

// A device's index over `axes`, from its id.
int64_t IndexOver(MeshSpan meshes, AxisSpan axes, int64_t device) {
  int64_t index = 0;
  for (const AxisRef axis : axes) {
    const Numbers& ids = meshes[axis.mesh].device_ids;
    const int64_t position = ids.empty() ? device : std::ranges::find(ids, device) - ids.begin();
    index = index * axis.size + position / Stride(meshes, axis) % axis.size;
  }
  return index;
}

// Moves numbered elements between devices as a plan's collectives say.
class Devices {
 public:
  Devices(MeshSpan meshes, const Type& type, const Sharding& sharding)
      : meshes_(meshes), global_(type.dims), shape_(sharding.TileShape(type.dims)) {
    const int64_t parts = GroupSize(sharding.unreduced());
    for (int64_t device = 0; device < DeviceCount(meshes); ++device) {
      // Distinct weights that sum to 1.
      const int64_t part = Index(sharding.unreduced(), device);
      const int64_t weight = part == 0 ? 3 - (int64_t{1} << parts) : int64_t{1} << part;
      tiles_.push_back(Tabulate(shape_, [&](const Dims& at) {
        const int64_t number = Number(sharding, device, at);
        return number == 0 ? kPoison : number * weight;
      }));
    }
  }

  void Run(const Collective& collective, const Dims& padded, const Dims& cropped) {
    std::vector<Numbers> results;
    for (int64_t device = 0; device < std::ssize(tiles_); ++device) {
      const Numbers group = Group(collective.axes, device);
      results.push_back(Tabulate(
          cropped, [&](const Dims& at) { return Receive(collective, padded, device, group, at); }));
    }
    tiles_ = std::move(results);
    shape_ = cropped;
  }

  bool Hold(const Sharding& sharding) const {
    bool right = shape_ == sharding.TileShape(global_);
    for (int64_t device = 0; right && device < std::ssize(tiles_); ++device) {
      const Numbers group = Group(sharding.unreduced(), device);
      Tabulate(shape_, [&](const Dims& at) {
        int64_t sum = 0;
        for (const int64_t member : group) sum += Read(member, at);
        const int64_t number = Number(sharding, device, at);
        return right = right && (number == 0 || sum == number);
      });
    }
    return right;
  }

 private:
  static constexpr int64_t kPoison = 1'000'003;

  static Numbers Tabulate(const Dims& shape, absl::FunctionRef<int64_t(const Dims&)> element) {
    Numbers values(std::accumulate(shape.begin(), shape.end(), 1, std::multiplies<>()));
    Dims at(shape.size());
    for (int64_t& value : values) {
      value = element(at);
      for (int d = shape.size() - 1; d >= 0 && ++at[d] == shape[d]; --d) at[d] = 0;
    }
    return values;
  }

  int64_t Index(AxisSpan axes, int64_t device) const { return IndexOver(meshes_, axes, device); }

  // From 1, or 0 for padding.
  int64_t Number(const Sharding& sharding, int64_t device, const Dims& at) const {
    int64_t number = 0;
    for (int d = 0; d < sharding.rank(); ++d) {
      const int64_t index = Index(sharding.dim(d), device) * shape_[d] + at[d];
      if (index >= global_[d]) return 0;
      number = number * global_[d] + index;
    }
    return number + 1;
  }

  Numbers Group(AxisSpan axes, int64_t device) const {
    if (axes.empty()) return {device};
    const AxisList others = Without(AllAxes(meshes_, axes[0].mesh), axes);
    Numbers group;
    for (int64_t member = 0; member < std::ssize(tiles_); ++member) {
      if (Index(others, member) == Index(others, device)) group.push_back(member);
    }
    return group;
  }

  int64_t Read(int64_t device, const Dims& at) const {
    int64_t offset = 0;
    for (size_t d = 0; d < at.size(); ++d) {
      if (at[d] >= shape_[d]) return kPoison;
      offset = offset * shape_[d] + at[d];
    }
    return tiles_[device][offset];
  }

  int64_t Receive(const Collective& c, const Dims& padded, int64_t device, const Numbers& group,
                  Dims at) const {
    Dims piece(at.size());
    for (size_t d = 0; d < at.size(); ++d) {
      if (!c.splits.empty())
        at[d] += Index(c.splits[d], device) * padded[d] / GroupSize(c.splits[d]);
      piece[d] = at[d] / padded[d];
      at[d] %= padded[d];
    }
    if (c.kind == kSlice) return Read(device, at);
    if (c.kind == kUnreduce) return Index(c.axes, device) == 0 ? Read(device, at) : 0;
    int64_t sum = 0;
    for (const int64_t member : group) {
      bool sends = c.kind != kPermute || Index(c.source_axes, member) == Index(c.axes, device);
      for (size_t d = 0; sends && d < c.joins.size(); ++d)
        sends = Index(c.joins[d], member) == piece[d];
      if (sends) sum += Read(member, at);
    }
    return sum;
  }

  MeshSpan meshes_;
  Dims global_;
  Dims shape_;
  std::vector<Numbers> tiles_;
};

void ExpectRightElements(World& world, const Type& type, const Sharding& from, const Sharding& to) {
  Devices devices(world.tables.meshes(), type, from);
  for (const ReshardStep& step : world.Plan(type, from, to).steps) {
    devices.Run(world.tables[step.collective], world.tables[step.operand].dims,
                world.tables[step.to].TileShape(type.dims));
  }
  EXPECT_TRUE(devices.Hold(to)) << world.Describe(type, from, to);
}

// Every way to cut a mesh into sub-axes of prime size.
std::vector<std::vector<AxisRef>> Factorisations(std::vector<AxisRef> axes) {
  for (size_t i = 0; i < axes.size(); ++i) {
    std::set<std::vector<AxisRef>> all;
    for (int major = 2; major < axes[i].size; ++major) {
      if (axes[i].size % major != 0) continue;
      std::vector<AxisRef> cut = axes;
      cut[i] = axes[i].Minor(major);
      cut.insert(cut.begin() + i, axes[i].Major(major));
      for (const auto& primes : Factorisations(cut)) all.insert(primes);
    }
    if (!all.empty()) return {all.begin(), all.end()};
  }
  return {axes};
}

std::vector<std::vector<AxisRef>> Factorisations(MeshSpan meshes, int mesh) {
  const AxisList axes = AllAxes(meshes, mesh);
  return Factorisations({axes.begin(), axes.end()});
}

// Dijkstra's algorithm over all layouts, with each pair of layouts tried as each kind of step.
class BruteForce {
 public:
  BruteForce(MeshSpan meshes, const Type& type) : type_(type) {
    for (const std::vector<AxisRef>& primes : Factorisations(meshes, 0)) {
      std::set<Stacks> layouts;
      Enumerate(primes, Stacks(type.rank()), layouts);
      std::vector<std::pair<Stacks, int>> nodes;
      for (const Stacks& layout : layouts) nodes.emplace_back(layout, Node(primes, layout));
      for (const auto& [a, from] : nodes) {
        for (const auto& [b, to] : nodes) Connect(primes, a, b, from, to);
      }
    }
  }

  const std::vector<Sharding>& layouts() const { return layouts_; }

  Price Cheapest(int from, int to) const {
    std::set<std::pair<Price, int>> queue = {{{0, 0}, from}};
    std::vector<char> done(layouts_.size());
    std::vector<Price> best(layouts_.size(), {INT64_MAX, 0});
    while (queue.begin()->second != to) {
      const auto [price, node] = queue.extract(queue.begin()).value();
      if (std::exchange(done[node], 1)) continue;
      for (const auto& [next, step] : edges_[node]) {
        const Price sum = {price.first + step.first, price.second + step.second};
        if (tiles_[next] > std::max(tiles_[from], tiles_[to]) || sum >= best[next]) continue;
        queue.insert({best[next] = sum, next});
      }
    }
    return queue.begin()->first;
  }

 private:
  using Stacks = std::vector<std::string>;  // Per dimension, indices of primes.

  void Enumerate(const std::vector<AxisRef>& primes, const Stacks& layout, std::set<Stacks>& all) {
    if (!all.insert(layout).second) return;
    for (size_t i = 0; i < primes.size(); ++i) {
      const char prime = static_cast<char>(i);
      if (absl::StrJoin(layout, "").find(prime) != std::string::npos) continue;
      for (int d = 0; d < type_.rank(); ++d) {
        Stacks more = layout;
        more[d] += prime;
        if (type_.dims[d] % Size(primes, more[d]) == 0) Enumerate(primes, more, all);
      }
    }
  }

  static int64_t Size(const std::vector<AxisRef>& primes, const std::string& stack) {
    int64_t size = 1;
    for (const char prime : stack) size *= primes[prime].size;
    return size;
  }

  int Node(const std::vector<AxisRef>& primes, const Stacks& layout) {
    std::vector<AxisList> dims(layout.size());
    for (size_t d = 0; d < layout.size(); ++d) {
      for (const char prime : layout[d]) dims[d].push_back(primes[prime]);
    }
    const auto [known, is_new] = ids_.try_emplace(Sharding(dims), layouts_.size());
    if (is_new) {
      layouts_.push_back(known->first);
      tiles_.push_back(type_.Tile(known->first).Bytes());
      edges_.emplace_back();
    }
    return known->second;
  }

  void Connect(const std::vector<AxisRef>& primes, const Stacks& a, const Stacks& b, int from,
               int to) {
    std::string removed, added;
    bool same_shape = tiles_[from] == tiles_[to], nested = true;
    for (size_t d = 0; d < a.size() && (same_shape || nested); ++d) {
      same_shape = same_shape && Size(primes, a[d]) == Size(primes, b[d]);
      if (a[d].starts_with(b[d])) {
        removed += a[d].substr(b[d].size());
      } else if (b[d].starts_with(a[d])) {
        added += b[d].substr(a[d].size());
      } else {
        nested = false;
      }
    }
    const int64_t tile = tiles_[from], n = Size(primes, removed);
    if (same_shape) edges_[from].push_back({to, {tile, 1}});
    if (!nested) return;
    if (removed.empty()) edges_[from].push_back({to, {0, 0}});
    if (added.empty()) edges_[from].push_back({to, {tile * (n - 1), 1}});
    if (std::ranges::is_permutation(removed, added))
      edges_[from].push_back({to, {tile * (n - 1) / n, 1}});
  }

  Type type_;
  absl::flat_hash_map<Sharding, int> ids_;
  std::vector<Sharding> layouts_;
  Numbers tiles_;
  std::vector<std::vector<std::pair<int, Price>>> edges_;
};

Sharding RandomSharding(MeshSpan meshes, int mesh, int rank, bool pending, std::mt19937& random) {
  const auto factorisations = Factorisations(meshes, mesh);
  std::vector<AxisRef> primes = factorisations[random() % factorisations.size()];
  std::ranges::shuffle(primes, random);
  std::vector<AxisList> roles(rank + 2);
  for (const AxisRef prime : primes) roles[random() % roles.size()].push_back(prime);
  return Sharding(absl::MakeSpan(roles).first(rank), pending ? roles.back() : AxisList());
}

TEST(Reshard, MeetsTheOptimumOfEveryTabulatedRow) {
  int rows = 0;
  for (const auto& [name, mesh] : {std::pair{"rank2_2x2x2", "x=2,y=2,z=2"},
                                   {"rank2_2x3x2", "x=2,y=3,z=2"},
                                   {"rank3_2x2x2", "x=2,y=2,z=2"}}) {
    World world({mesh});
    std::ifstream file(absl::StrCat("tests/reshard/", name, ".jsonl"));
    for (std::string line; std::getline(file, line); ++rows) {
      google::protobuf::Struct row;
      ASSERT_TRUE(google::protobuf::util::JsonStringToMessage(line, &row).ok());
      const auto json = [&](const char* field) {
        std::string text;
        EXPECT_TRUE(
            google::protobuf::util::MessageToJsonString(row.fields().at(field), &text).ok());
        return text;
      };
      const Type type = *ParseType("f32" + json("shape"), {});
      const ReshardPlan& plan = world.Plan(type, world.Spec(json("source"), type.rank()),
                                           world.Spec(json("target"), type.rank()));
      const Price optimum(row.fields().at("optimum_bytes").number_value(),
                          row.fields().at("optimum_collectives").list_value().values_size());
      EXPECT_EQ(world.PriceOf(plan), optimum) << line;
      EXPECT_LE(plan.largest_tile_bytes, row.fields().at("peak_bound").number_value()) << line;
    }
  }
  EXPECT_EQ(rows, 3001);
}

TEST(Reshard, MatchesBruteForceOnMeshesThatNeedSubAxes) {
  std::mt19937 random(1);
  for (const auto& [mesh, text] : {std::pair{"x=4,y=6", "24x48xf32"},
                                   {"x=4,y=6", "12x6x4xf32"},
                                   {"x=4,y=2,z=2", "16x16xf32"},
                                   {"x=4,y=2,z=2", "8x2x4xf32"},
                                   {"x=12", "12x12x6xf32"}}) {
    World world({mesh});
    const Type type = *ParseType(text, {});
    const BruteForce all(world.tables.meshes(), type);
    for (int i = 0; i < 150; ++i) {
      const int from = random() % all.layouts().size(), to = random() % all.layouts().size();
      // Less is possible where one permute goes between two factorisations of an axis.
      EXPECT_LE(world.PriceOf(world.Plan(type, all.layouts()[from], all.layouts()[to])),
                all.Cheapest(from, to))
          << mesh << " " << world.Describe(type, all.layouts()[from], all.layouts()[to]);
    }
  }
}

TEST(Reshard, MovesEveryElementToItsPlace) {
  std::mt19937 random(2);
  for (const auto& [mesh, text, count] : {std::tuple{"x=4,y=6", "12x12xf32", 20},
                                          {"x=2,y=3,z=2", "6x12xf32", 80},
                                          {"x=12", "7x5xf32", 80},
                                          {"x=4,y=2", "10x3x1xf32", 120},
                                          {"x=4,y=2", "0x8xf32", 10},
                                          {"x=6,y=2", "f32", 20},
                                          {"x=4,y=4,z=2,w=3", "12x8xf32", 4}}) {
    World world({mesh});
    const Type type = *ParseType(text, {});
    for (int i = 0; i < count; ++i) {
      const Sharding from = RandomSharding(world.tables.meshes(), 0, type.rank(), i % 2, random);
      const Sharding to = RandomSharding(world.tables.meshes(), 0, type.rank(), i % 3 == 1, random);
      ExpectRightElements(world, type, from, to);
    }
  }
}

TEST(Reshard, CrossesMeshes) {
  std::mt19937 random(3);
  World world({"x=2,y=6", "a=3,b=4", "p=2,q=6"});
  world.tables.meshes()[2].device_ids = {5, 4, 3, 2, 1, 0, 6, 7, 8, 9, 10, 11};
  const Type type = *ParseType("12x5xf32", {});
  for (int i = 0; i < 90; ++i) {
    const MeshSpan meshes = world.tables.meshes();
    ExpectRightElements(world, type, RandomSharding(meshes, i % 3, 2, i % 2, random),
                        RandomSharding(meshes, random() % 3, 2, i % 5 == 0, random));
  }
  const auto price = [&](const char* from, const char* to, int mesh) {
    return world.PriceOf(world.Plan(type, world.Spec(from, 2), world.Spec(to, 2, mesh)));
  };
  EXPECT_EQ(price("(x, y)", "(a, b)", 1), Price(0, 0));
  EXPECT_EQ(price("x", "p", 2), Price(0, 0));
  EXPECT_EQ(price("y", "q", 2), Price(40, 1));
}

TEST(Reshard, TakesTheExpectedSteps) {
  const struct {
    const char *type, *from, *to, *steps;
  } kCases[] = {
      {"8x8xf32", "x, unreduced={y}", "x, y", "reduce_scatter(y)"},
      {"8x8xf32", "unreduced={x, y}", "", "all_reduce(x, y)"},
      {"8x8xf32", "unreduced={y}", "x", "slice(x) all_reduce(y)"},
      {"8x8xf32", "unreduced={x, y}", "unreduced={x}", "all_reduce(y)"},
      {"8x8xf32", "x, unreduced={y}", "None, x, unreduced={y}", "all_to_all(x)"},
      {"8x8xf32", "x", "x, unreduced={y}", "unreduce(y)"},
      {"8x8xf32", "x, unreduced={y}, combiner=max", "x, unreduced={y}",
       "all_reduce(y) unreduce(y)"},
      // Devices along x hold copies, and can share the work.
      {"8x8xf32", "unreduced={y}", "", "slice(x) reduce_scatter(y) all_gather(x, y)"},
      {"?x?xf32", "y", "None, y", "all_to_all(y)"},
      {"7x9xf32", "y", "None, y", "all_to_all(y)"},
      {"0x8xf32", "None, y", "x", "slice()"},
  };
  for (const auto& c : kCases) {
    World world({"x=2,y=4"});
    std::vector<std::string> steps;
    for (const ReshardStep& step :
         world.Plan(*ParseType(c.type, {}), world.Spec(c.from, 2), world.Spec(c.to, 2)).steps) {
      const Collective& collective = world.tables[step.collective];
      steps.push_back(absl::StrCat(CollectiveName(collective.kind), "(",
                                   AxisNames(world.tables.meshes(), collective.axes), ")"));
    }
    EXPECT_EQ(absl::StrJoin(steps, " "), c.steps) << c.from << " -> " << c.to;
  }
}

TEST(Reshard, LeavesManualAxesAlone) {
  World world({"x=2,y=4"});
  const ReshardPlan& plan = world.Plan(*ParseType("8x8xf32", {}), world.Spec("unreduced={y}", 2),
                                       world.Spec("", 2), world.Spec("x", 1).dim(0));
  ASSERT_EQ(plan.steps.size(), 1);
  EXPECT_EQ(AxisNames(world.tables.meshes(), world.tables[plan.steps[0].collective].axes), "y");
}

TEST(Reshard, StaysWithinTwoTilesOnLargeMeshes) {
  std::mt19937 random(4);
  const Type type = *ParseType("8192x8192x8192xi8", {});
  for (const char* mesh : {"a=2,b=4,c=8,d=4,e=8,f=4", "2x2x2x2x2x2x2x2x2x2x2x4"}) {
    World world({mesh});
    for (int i = 0; i < 40; ++i) {
      const Sharding from = RandomSharding(world.tables.meshes(), 0, 3, false, random);
      const Sharding to = RandomSharding(world.tables.meshes(), 0, 3, false, random);
      const ReshardPlan& plan = world.Plan(type, from, to);
      EXPECT_LE(plan.bytes, 2 * type.Tile(to).Bytes());
      EXPECT_EQ(plan.largest_tile_bytes, std::max(type.Tile(from).Bytes(), type.Tile(to).Bytes()));
    }
  }
}

}  // namespace
}  // namespace shardc
