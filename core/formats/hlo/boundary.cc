#include "core/formats/hlo/boundary.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <string_view>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/strip.h"
#include "core/base/arithmetic.h"
#include "core/base/diagnostic.h"
#include "core/base/select.h"
#include "core/base/status_macros.h"
#include "core/formats/hlo/meshes.h"
#include "core/formats/hlo/values.h"
#include "core/formats/text/hlo_sharding.h"
#include "core/ir/spec.h"
#include "core/ops/types/shape_check.h"

namespace shardc::hlo {
namespace {

using Shardings = std::vector<std::optional<Sharding>>;

constexpr size_t kMostMeshes = 64;

class BoundaryReader {
 public:
  BoundaryReader(const Module& module, const Tables& tables, DeviceLists& lists, Context& context)
      : module_(module), tables_(tables), lists_(lists), context_(context), deriver_(context) {}

  absl::StatusOr<WrittenBoundary> Read() && {
    const Computation& entry = module_.computations[module_.entry];
    std::vector<const Instruction*> ports;
    for (const int32_t index : entry.parameters) ports.push_back(&entry.instructions[index]);
    ports.push_back(&entry.instructions[entry.root]);
    for (const Instruction* port : ports) {
      RETURN_IF_ERROR(At(PlaceOf(port->location), ReadTilings((*port)["sharding"])));
    }
    if (has_tiles_) RETURN_IF_ERROR(deriver_.AddMeshes(1, boundary_.meshes));
    for (size_t i = 0; i < ports.size(); ++i) {
      Shardings& side = i < entry.parameters.size() ? boundary_.arguments : boundary_.results;
      RETURN_IF_ERROR(At(PlaceOf(ports[i]->location), Add(*ports[i], side)));
    }
    return std::move(boundary_);
  }

 private:
  static bool IsTiling(std::string_view text) {
    return !text.empty() && !absl::StrContains(text, "mesh[") &&
           !absl::StrContains(text, "{unreduced ") && !text.starts_with("{unreduced");
  }

  absl::Status ReadTilings(std::string_view text) {
    if (!IsTiling(text) || tilings_.contains(text)) return absl::OkStatus();
    // The elements of a tuple are read one by one, as most are alike and each may be long to list.
    std::vector<HloSharding>& all = tilings_[text];
    const bool is_tuple = text.starts_with("{{");
    for (std::string_view rest = is_tuple ? text.substr(1) : text; absl::StrContains(rest, '{');) {
      rest.remove_prefix(rest.find('{'));
      const std::string_view one = rest.substr(0, ValueLength(rest, ","));
      rest.remove_prefix(one.size());
      const auto [entry, is_new] = elements_.try_emplace(one);
      if (is_new) {
        ASSIGN_OR_RETURN(entry->second, deriver_.Read(one));
        for (const HloSharding& tiling : entry->second) RETURN_IF_ERROR(Note(tiling));
      }
      all.insert(all.end(), entry->second.begin(), entry->second.end());
    }
    return absl::OkStatus();
  }

  absl::Status Note(const HloSharding& tiling) {
    has_tiles_ |= tiling.kind == HloSharding::Kind::kTiled;
    int64_t devices = 1;
    for (const HloSharding::Dimension& dim : tiling.dims) {
      for (const DeviceRun& run : dim.runs) devices *= run.size;
    }
    return lists_.Charge(devices);
  }

  absl::StatusOr<std::optional<Sharding>> OfTiling(const HloSharding& tiling, int rank) {
    if (tiling.kind == HloSharding::Kind::kReplicated) return Sharding::Replicated(rank);
    if (tiling.kind != HloSharding::Kind::kTiled ||
        !deriver_.AxesWithRole(tiling, HloSharding::Role::kManual, boundary_.meshes).empty()) {
      return std::nullopt;
    }
    const Annotation annotation = deriver_.ToAnnotation(tiling, rank, boundary_.meshes);
    RETURN_IF_ERROR(ValidateAnnotation(boundary_.meshes, annotation, rank));
    return annotation.ToSharding(rank);
  }

  // `{mesh['x'=2,'y'=4], [{'x'}, {}]}`. Its other forms say nothing of how a tensor is split.
  absl::StatusOr<std::optional<Sharding>> OfNamed(std::string_view text, int rank) {
    if (!absl::ConsumePrefix(&text, "{") || !text.starts_with("mesh[")) return std::nullopt;
    Cursor cursor(text);
    const Mesh mesh = ReadMesh(cursor, context_.limits());
    if (!cursor.ok()) return Damaged(ToDiagnostic(cursor.status()).cause);
    RETURN_IF_ERROR(lists_.Charge(std::ssize(mesh.device_ids)));
    std::vector<Mesh>& meshes = boundary_.meshes;
    const auto index = static_cast<size_t>(std::ranges::find(meshes, mesh) - meshes.begin());
    if (!cursor.Consume(',') || index >= kMostMeshes || mesh.axes.empty()) return std::nullopt;
    if (index == meshes.size()) meshes.push_back(mesh);
    std::string_view spec = cursor.SkipUntil("");
    spec = spec.substr(0, spec.find(", metadata="));
    const absl::StatusOr<Annotation> annotation =
        ParseSpec(absl::StrReplaceAll(spec, {{"'", "\""}}), meshes, static_cast<int>(index), rank);
    if (!annotation.ok() || !spec.starts_with('[')) return std::nullopt;
    return annotation->ToSharding(rank);
  }

  absl::Status Add(const Instruction& port, Shardings& side) {
    const std::string_view text = port["sharding"];
    const absl::Span<const Array> arrays = module_.ArraysOf(port.shape);
    const auto tilings = tilings_.find(text);
    for (size_t i = 0; i < arrays.size(); ++i) {
      RETURN_IF_ERROR(context_.Poll());
      const int rank = tables_[arrays[i].type].rank();
      std::optional<Sharding>& sharding = side.emplace_back();
      if (tilings == tilings_.end()) {
        if (arrays.size() > 1) continue;
        ASSIGN_OR_RETURN(sharding, OfNamed(text, rank));
        continue;
      }
      const std::vector<HloSharding>& all = tilings->second;
      if (all.size() != 1 && all.size() != arrays.size()) {
        return Damaged("the sharding has not one part for each array");
      }
      ASSIGN_OR_RETURN(sharding, OfTiling(all[all.size() == 1 ? 0 : i], rank));
    }
    return absl::OkStatus();
  }

  const Module& module_;
  const Tables& tables_;
  DeviceLists& lists_;
  Context& context_;
  MeshDeriver deriver_;
  bool has_tiles_ = false;
  absl::flat_hash_map<std::string_view, std::vector<HloSharding>> tilings_;
  absl::flat_hash_map<std::string_view, std::vector<HloSharding>> elements_;
  WrittenBoundary boundary_;
};

Type WholeType(Type tile, const Sharding& sharding) {
  for (int d = 0; d < tile.rank(); ++d) {
    int64_t& size = tile.dims[d];
    if (size != kDynamic) size = SaturatingMultiply(size, GroupSize(sharding.dim(d)));
  }
  return tile;
}

class BoundaryWriter {
 public:
  BoundaryWriter(const WrittenBoundary& written, Context& context, CompiledModule& compiled)
      : written_(written),
        context_(context),
        compiled_(compiled),
        local_(compiled.device.program),
        tables_(local_.tables()),
        source_(std::make_shared<Program>(local_.shared_tables())) {}

  absl::Status Write(const Overrides& overrides) {
    const Program::Interface& interface = local_.interface();
    const Region& main = local_.main();
    ASSIGN_OR_RETURN(const Shardings arguments,
                     Decide(written_.arguments, overrides.arguments, interface.arguments,
                            main.arguments, "argument"));
    ASSIGN_OR_RETURN(Shardings results, Decide(written_.results, overrides.results,
                                               interface.results, main.results, "result"));
    source_->interface() = interface;
    const RegionId region = source_->interface().main = source_->AddRegion();
    DeviceProgram& device = compiled_.device;
    for (size_t i = 0; i < arguments.size(); ++i) {
      Tile tile = TileOf(main.arguments[i], arguments[i]);
      ASSIGN_OR_RETURN(const TypeId type, WholeTypeOf(tile));
      tile.global = source_->AddArgument(region, type);
      device.arguments.push_back(device.tiles.Add(tile));
      compiled_.known_arguments.push_back(arguments[i].has_value());
    }
    for (size_t i = 0; i < results.size(); ++i) {
      // The arguments are the program's first values.
      const auto index = static_cast<size_t>(main.results[i].index());
      if (!results[i].has_value() && index < arguments.size()) results[i] = arguments[index];
      Tile tile = TileOf(main.results[i], results[i]);
      ASSIGN_OR_RETURN(const TypeId type, WholeTypeOf(tile));
      const NewOp stand_in = {.kind = OpKind::kEmpty, .result_types = {&type, 1}};
      tile.global = source_->op(source_->AddOp(region, stand_in)).result();
      source_->region(region).results.push_back(tile.global);
      device.results.push_back(device.tiles.Add(tile));
      compiled_.known_results.push_back(results[i].has_value());
    }
    device.source = source_;
    return absl::OkStatus();
  }

 private:
  Tile TileOf(ValueId value, const std::optional<Sharding>& sharding) {
    return {.local = value,
            .sharding = sharding.has_value() ? tables_.Intern(*sharding)
                                             : tables_.Replicated(local_.type(value).rank())};
  }

  absl::StatusOr<TypeId> WholeTypeOf(const Tile& tile) {
    const Type whole = WholeType(local_.type(tile.local), tables_[tile.sharding]);
    RETURN_IF_ERROR(CheckSizes(whole));
    return tables_.Intern(whole);
  }

  absl::StatusOr<Sharding> OnOurMeshes(const Sharding& sharding) {
    const std::optional<int> mesh = sharding.mesh();
    if (!mesh.has_value()) return sharding;
    const auto [entry, is_new] = translated_.try_emplace(sharding);
    if (!is_new) return entry->second;
    std::vector<Mesh>& meshes = tables_.meshes();
    RETURN_IF_ERROR(context_.Poll(DeviceCount(meshes) * std::ssize(meshes)));
    std::optional<Sharding> found = Translate(sharding, written_.meshes, meshes);
    if (!found.has_value()) {
      Mesh own = written_.meshes[*mesh];
      while (std::ranges::count(meshes, own.name, &Mesh::name) > 0) own.name += '_';
      meshes.push_back(std::move(own));
      found = Translate(sharding, written_.meshes, meshes);
    }
    if (!found.has_value()) return Bug("a sharding does not fit its own mesh");
    return entry->second = *std::move(found);
  }

  absl::Status State(const ShardingOverride& stated, const Type& tile,
                     const std::optional<Sharding>& written, std::optional<Sharding>& sharding) {
    ASSIGN_OR_RETURN(const Annotation annotation, stated.read(tables_.meshes(), 0, tile.rank()));
    sharding = annotation.ToSharding(tile.rank());
    if (!written.has_value()) return absl::OkStatus();
    ASSIGN_OR_RETURN(const Sharding own, OnOurMeshes(*written));
    if (WholeType(tile, own) == WholeType(tile, *sharding)) return absl::OkStatus();
    return InvalidInput(
        "INVALID_REQUEST",
        absl::StrCat("the module was compiled for ", FormatSpec(tables_.meshes(), own),
                     ", not for ", FormatSpec(tables_.meshes(), *sharding)),
        "give the sharding that it was compiled for, or none");
  }

  absl::StatusOr<Shardings> Decide(const Shardings& written,
                                   const std::vector<ShardingOverride>& overrides,
                                   const std::vector<Port>& ports, ValueSpan values,
                                   std::string_view noun) {
    std::vector<std::string_view> names;
    for (const Port& port : ports) names.push_back(port.name);
    Shardings shardings(values.size());
    for (const ShardingOverride& stated : overrides) {
      RETURN_IF_ERROR(context_.Poll(std::ssize(names)));
      const absl::StatusOr<std::vector<int>> selected = Select(stated.select, names, noun);
      RETURN_IF_ERROR(At(stated.place, selected.status()));
      for (const int i : *selected) {
        RETURN_IF_ERROR(
            At(stated.place, State(stated, local_.type(values[i]), written[i], shardings[i])));
      }
    }
    for (size_t i = 0; i < values.size(); ++i) {
      const int rank = local_.type(values[i]).rank();
      if (shardings[i].has_value()) continue;
      if (written[i].has_value()) {
        ASSIGN_OR_RETURN(shardings[i], OnOurMeshes(*written[i]));
      } else if (rank == 0 || tables_.grid().partitions == 1) {
        shardings[i] = Sharding::Replicated(rank);
      }
    }
    return shardings;
  }

  const WrittenBoundary& written_;
  Context& context_;
  CompiledModule& compiled_;
  const Program& local_;
  Tables& tables_;
  const std::shared_ptr<Program> source_;
  absl::flat_hash_map<Sharding, Sharding> translated_;
};

}  // namespace

absl::StatusOr<WrittenBoundary> ReadBoundary(const Module& module, const Tables& tables,
                                             DeviceLists& lists, Context& context) {
  return BoundaryReader(module, tables, lists, context).Read();
}

absl::Status AddBoundary(const WrittenBoundary& written, const Overrides& overrides,
                         Context& context, CompiledModule& compiled) {
  return BoundaryWriter(written, context, compiled).Write(overrides);
}

}  // namespace shardc::hlo
