#include "core/formats/exchanges.h"

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/strip.h"
#include "core/base/arithmetic.h"
#include "core/base/diagnostic.h"
#include "core/base/limits.h"
#include "core/base/pace.h"
#include "core/base/status_macros.h"
#include "core/formats/text/attribute_values.h"
#include "core/formats/text/group_reader.h"
#include "core/formats/text/mlir_text.h"
#include "core/ir/attribute_keys.h"
#include "core/ir/inlined_calls.h"
#include "core/ops/attribute_syntax.h"
#include "core/ops/table.h"
#include "core/ops/user_collectives.h"

namespace shardc {
namespace {

// The attributes in which a custom call keeps its parameters, as a dictionary or as JSON.
constexpr auto kConfigs =
    std::to_array<std::string_view>({"backend_config", "mhlo.backend_config", kFrontendAttributes});

// JAX's asynchronous collectives are custom calls to NAME-start and NAME-done.
struct AsyncTarget {
  std::string_view name;
  OpKind kind;
};
constexpr auto kAsyncTargets = std::to_array<AsyncTarget>({
    {"all-gather", OpKind::kAllGather},
    {"all-reduce", OpKind::kAllReduce},
    {"all-to-all", OpKind::kAllToAll},
    {"collective-broadcast", OpKind::kCollectiveBroadcast},
    {"collective-permute", OpKind::kCollectivePermute},
    {"reduce-scatter", OpKind::kReduceScatter},
});

std::optional<OpKind> AsyncKind(std::string_view target, std::string_view suffix) {
  if (!absl::ConsumeSuffix(&target, suffix)) return std::nullopt;
  const auto* row = std::ranges::find(kAsyncTargets, target, &AsyncTarget::name);
  return row == kAsyncTargets.end() ? std::nullopt : std::optional(row->kind);
}

// The value of `key` in `config`, which is a dictionary, or JSON inside a string, at any depth.
// Empty if it is absent. A kernel's config can be megabytes long, so it is searched and not parsed.
std::string_view FindEntry(std::string_view config, std::string_view key, Pace& pace) {
  // Unlike string_view::find(), memmem() is fast on any text.
  const auto find = [&](size_t from) {
    const void* found = memmem(config.data() + from, config.size() - from, key.data(), key.size());
    return found == nullptr ? std::string_view::npos
                            : static_cast<const char*>(found) - config.data();
  };
  if (config.empty() || !pace.Go(std::ssize(config) / 32)) return {};
  for (size_t at = find(0); at != std::string_view::npos && pace.Go(); at = find(at + 1)) {
    std::string_view before = config.substr(0, at);
    std::string_view rest = config.substr(at + key.size());
    const bool quoted = std::ranges::any_of(
        std::array<std::string_view, 3>{"\\22", "\\\"", "\""}, [&](std::string_view quote) {
          return before.ends_with(quote) && absl::ConsumePrefix(&rest, quote);
        });
    before = absl::StripTrailingAsciiWhitespace(before);
    if (!quoted && !before.ends_with('{') && !before.ends_with(',')) continue;
    rest = absl::StripLeadingAsciiWhitespace(rest);
    if (absl::ConsumePrefix(&rest, "=") || (quoted && absl::ConsumePrefix(&rest, ":"))) {
      return Cursor(rest).SkipUntil(",");
    }
  }
  return {};
}

// The parameters that an op holds as text, which no reader has looked into.
class Parameters {
 public:
  Parameters(const Attributes& attributes, Program& program, Context& context,
             int64_t& listed_devices)
      : attributes_(attributes),
        program_(program),
        context_(context),
        listed_devices_(listed_devices) {}

  // The text of an attribute, or of an entry of a config. Empty if there is none.
  std::string_view Find(std::string_view name) const {
    std::string_view found = attributes_.Text(TextKey(name));
    Pace pace(context_);
    for (const std::string_view config : kConfigs) {
      if (found.empty()) found = FindEntry(attributes_.Text(TextKey(config)), name, pace);
    }
    return found;
  }
  bool Has(std::string_view name) const {
    return attributes_.Has(AttributeKey(name)) || !Find(name).empty();
  }
  bool IsSet(std::string_view name) const {
    return attributes_.Flag(IntsKey(name)) || Find(name) == "true" || Find(name) == "unit";
  }

  // Has `read` consume `value`, the text of the parameter `name`.
  absl::Status Parse(std::string_view name, std::string_view value,
                     absl::FunctionRef<void(MlirText&)> read) const {
    MlirText text(value, program_, context_);
    text.listed_devices = listed_devices_;
    text.find_mesh = [&](std::string_view symbol) {
      const Mesh* found = std::ranges::find(program_.meshes(), symbol, &Mesh::name);
      return found == program_.meshes().end() ? nullptr : found;
    };
    text.cursor.Within(value, [&] { read(text); });
    listed_devices_ = text.listed_devices;
    if (text.cursor.ok() || !absl::IsInvalidArgument(text.cursor.status())) {
      return text.cursor.status();
    }
    const Diagnostic error = ToDiagnostic(text.cursor.status());
    return InvalidInput(error.code, absl::StrCat("in the op's `", name, "`, ", error.cause),
                        error.fix);
  }

  // Gives `into` the attributes that an op of this kind has, from those that are found.
  absl::Status Decode(OpKind kind, Attributes& into) const {
    for (const AttributeSyntax& syntax : Info(kind).attributes) {
      const std::string_view value = Find(syntax.name);
      if (value.empty()) continue;
      into.Remove(syntax.name);
      if (syntax.form == AttributeForm::kUnit) {
        if (IsSet(syntax.name)) into.SetInt(syntax.ints_key(), 1);
        continue;
      }
      RETURN_IF_ERROR(Parse(syntax.name, value,
                            [&](MlirText& text) { ReadAttributeValue(syntax, text, into); }));
    }
    return absl::OkStatus();
  }

  // For a list of integers that the op has under another name than `into` needs.
  absl::Status DecodeAs(IntsKey name, std::string_view value, Attributes& into) const {
    if (value.empty()) return absl::OkStatus();
    return Parse(name, value,
                 [&](MlirText& text) { into.SetInts(name, ReadIntegers(text).values); });
  }

 private:
  const Attributes& attributes_;
  Program& program_;
  Context& context_;
  int64_t& listed_devices_;  // See MlirText.
};

// Whether a custom call or an unknown op exchanges data with other devices, by all appearances.
bool SeemsToCommunicate(const Parameters& parameters, std::string_view target) {
  if (parameters.IsSet("is_host_transfer")) return false;
  const auto has = [&](std::string_view name) { return parameters.Has(name); };
  // The first five are StableHLO's and XLA's, and the others are of Pallas for TPUs and for GPUs.
  static constexpr auto kSigns = std::to_array<std::string_view>(
      {attr::kReplicaGroups, attr::kSourceTargetPairs, "channel_handle", attr::kChannelId,
       "async_collective_config", "collective_id", "xla_replica_ids"});
  return std::ranges::any_of(kSigns, has) || parameters.IsSet("has_communication") ||
         parameters.IsSet("uses_xla_collective_metadata") ||
         AsyncKind(target, "-start").has_value();
}

class Importer {
 public:
  Importer(Program& program, Context& context)
      : program_(program), tables_(program.tables()), context_(context) {}

  absl::Status ImportOps() {
    std::array<bool, kOpKindCount> is_local{};  // Once an op of the kind has shown so.
    for (const OpId id : program_.op_ids()) {
      const OpView op = program_.op(id);
      const auto kind = static_cast<int>(op.kind());
      if (is_local[kind]) continue;
      if (!Info(op.kind()).Has(Trait::kOpaque) && !UserTransferKind(op).has_value()) {
        // A send or a receive is local if it is with the host.
        is_local[kind] = op.kind() != OpKind::kSend && op.kind() != OpKind::kRecv;
        continue;
      }
      imported_ops_.push_back(id);
      RETURN_IF_ERROR(context_.Poll());
      RETURN_IF_ERROR(At(op.place(), Import(op)));
    }
    return absl::OkStatus();
  }

  bool HasMesh() const {
    return std::ranges::any_of(program_.meshes(),
                               [](const Mesh& mesh) { return !mesh.axes.empty(); });
  }

  // JAX names no axes if nothing is split, as in a function that initialises a model. All the
  // devices still run it, and need axes to share the result of a callback over.
  absl::Status AddMeshOfPartitions(int64_t partitions) {
    if (partitions <= 1 || exchanges_ || HasMesh()) return absl::OkStatus();
    RETURN_IF_ERROR(CheckGridSize({.partitions = partitions}, context_.limits()));
    std::vector<Mesh>& meshes = tables_.meshes();
    Mesh mesh = {.name = "mesh", .axes = {{"device", partitions}}};
    while (std::ranges::count(meshes, mesh.name, &Mesh::name) > 0) mesh.name += '_';
    meshes.push_back(std::move(mesh));
    return absl::OkStatus();
  }

  absl::Status SetGrid(StatedGrid stated) {
    const bool has_mesh = HasMesh();
    ProcessGrid grid = {.replicas = std::max<int64_t>(stated.replicas, 1),
                        .partitions = DeviceCount(program_.meshes())};
    // Without a mesh, a program that has collectives is already written for one device of many.
    if (!has_mesh && exchanges_) {
      if (stated.replicas <= 0) grid.replicas = Needed(IdScope::kReplicas);
      grid.partitions = stated.partitions > 0 ? stated.partitions : Needed(IdScope::kPartitions);
      const int64_t devices = Needed(IdScope::kDevices);
      if (stated.partitions <= 0) {
        grid.partitions = std::max(grid.partitions, CeilDivide(devices, grid.replicas));
      } else if (stated.replicas <= 0) {
        grid.replicas = std::max(grid.replicas, CeilDivide(devices, grid.partitions));
      }
    }
    // The size of a mesh is for Validate() to check.
    if (grid.replicas > 1 || !has_mesh) RETURN_IF_ERROR(CheckGridSize(grid, context_.limits()));
    tables_.SetGrid(grid.replicas, has_mesh ? 1 : grid.partitions);
    return absl::OkStatus();
  }

  // The ids of an opaque op only name its axes, so those that make no sense are dropped.
  void DropStrayIds() {
    absl::flat_hash_map<AttributesId, AttributesId> checked;
    for (const OpId id : imported_ops_) {
      const OpView op = program_.op(id);
      if (UserTransferKind(op) != TransferKind::kUnknown) continue;
      const auto [entry, is_new] = checked.try_emplace(op.attributes_id(), op.attributes_id());
      if (is_new && !NamesDevices(ListedIdsOf(op))) entry->second = WithoutIds(op.attributes());
      program_.SetAttributes(id, entry->second);
    }
  }

 private:
  // What all ops of one kind with equal attributes become.
  struct Imported {
    OpKind kind = OpKind::kUnknown;
    AttributesId attributes;
  };

  absl::Status Import(const OpView& op) {
    if (op.kind() == OpKind::kCustomCall && IsDoneCall(op)) {
      program_.SetKind(op.id(), OpKind::kOptimizationBarrier);
      program_.SetAttributes(op.id(), Tables::kNoAttributes);
      return absl::OkStatus();
    }
    const auto [entry, is_new] = imported_.try_emplace(std::pair(op.kind(), op.attributes_id()));
    if (is_new) {
      ASSIGN_OR_RETURN(entry->second, Decode(op));
    }
    program_.SetKind(op.id(), entry->second.kind);
    program_.SetAttributes(op.id(), entry->second.attributes);
    if (is_new) NoteIds(op);
    return absl::OkStatus();
  }

  static bool IsDoneCall(const OpView& op) {
    return AsyncKind(op.attributes().Text(attr::kCallTargetName), "-done").has_value() &&
           op.operand_count() == 1 && op.result_count() == 1 && op.regions().empty() &&
           op.operand_type(0) == op.result_type();
  }

  absl::StatusOr<Imported> Decode(const OpView& op) {
    const Parameters parameters(op.attributes(), program_, context_, listed_devices_);
    const std::string_view target = op.attributes().Text(attr::kCallTargetName);
    if (const std::optional<OpKind> kind = AsyncKind(target, "-start");
        kind.has_value() && parameters.Has("async_collective_config")) {
      return DecodeCall(*kind, parameters, {});
    }
    if (target == kRaggedAllToAllTarget ||
        (op.kind() == OpKind::kUnknown && OpName(op) == Info(OpKind::kRaggedAllToAll).name)) {
      Attributes kept;
      if (const Attribute* frontend = op.attributes().Find(kFrontendAttributes))
        kept.Set(*frontend);
      return DecodeCall(OpKind::kRaggedAllToAll, parameters, std::move(kept));
    }
    Attributes attributes = op.attributes();
    if (!Info(op.kind()).Has(Trait::kOpaque)) {
      RETURN_IF_ERROR(DecodeKnown(op, parameters, attributes));
    } else if (SeemsToCommunicate(parameters, target)) {
      RETURN_IF_ERROR(MarkOpaque(parameters, attributes));
    }
    return Imported{op.kind(), tables_.Intern(attributes)};
  }

  absl::StatusOr<Imported> DecodeCall(OpKind kind, const Parameters& parameters,
                                      Attributes attributes) {
    RETURN_IF_ERROR(parameters.Decode(kind, attributes));
    RETURN_IF_ERROR(
        parameters.DecodeAs(attr::kChannelId, parameters.Find(attr::kChannelId), attributes));
    RETURN_IF_ERROR(parameters.DecodeAs(attr::kSourceTargetPairs,
                                        parameters.Find(attr::kPermutation), attributes));
    RETURN_IF_ERROR(parameters.DecodeAs(attr::kAllGatherDim,
                                        parameters.Find("all_gather_dimension"), attributes));
    if (attributes.Has(attr::kChannelId) && !attributes.Has(attr::kChannelType)) {
      attributes.SetInt(attr::kChannelType, 1);  // From device to device.
    }
    return Imported{kind, tables_.Intern(attributes)};
  }

  // A typed program may give an attribute as raw text, and XLA once kept the pairs of a send in a
  // frontend attribute, as "{{0,1},{1,2}}".
  absl::Status DecodeKnown(const OpView& op, const Parameters& parameters, Attributes& into) {
    const Attributes own = Attributes(op.attributes()).Remove(kFrontendAttributes);
    RETURN_IF_ERROR(Parameters(own, program_, context_, listed_devices_).Decode(op.kind(), into));
    const std::string_view pairs = parameters.Find("_xla_send_recv_source_target_pairs");
    if (into.Has(attr::kSourceTargetPairs)) return absl::OkStatus();
    return parameters.DecodeAs(attr::kSourceTargetPairs,
                               absl::StrReplaceAll(pairs, {{"{", "["}, {"}", "]"}, {"\"", ""}}),
                               into);
  }

  // It communicates all the same if its groups cannot be read.
  static absl::Status MarkOpaque(const Parameters& parameters, Attributes& into) {
    into.SetInt(kOpaqueExchange, 1);
    for (const IntsKey name : {attr::kReplicaGroups, attr::kSourceTargetPairs}) {
      const std::string_view value = parameters.Find(name);
      if (value.empty()) continue;
      Integers rows;
      const absl::Status status =
          parameters.Parse(name, value, [&](MlirText& text) { rows = ReadGroups(text); });
      if (absl::IsInvalidArgument(status) || absl::IsUnimplemented(status)) continue;
      RETURN_IF_ERROR(status);
      into.SetInts(name == attr::kSourceTargetPairs ? kOpaquePairs : kOpaqueGroups, rows.values);
      if (name != attr::kSourceTargetPairs) into.SetInt(kOpaqueGroupSize, rows.row_length);
    }
    return absl::OkStatus();
  }

  void NoteIds(const OpView& op) {
    if (!UserTransferKind(op).has_value()) return;
    exchanges_ = true;
    const ListedIds listed = ListedIdsOf(op);
    int64_t& needed = Needed(listed.scope);
    for (const int64_t id : listed.ids)
      needed = std::max(needed, SaturatingAdd(std::max<int64_t>(id, 0), 1));
  }

  // How many ids the program's collectives name.
  int64_t& Needed(IdScope scope) {
    return needed_[static_cast<int>(scope == IdScope::kReplicasOfPartitions ? IdScope::kReplicas
                                                                            : scope)];
  }

  bool NamesDevices(const ListedIds& listed) const {
    if (listed.ids.empty()) return true;
    if (listed.row_size < 1 || std::ssize(listed.ids) % listed.row_size != 0) return false;
    absl::flat_hash_set<std::pair<int64_t, size_t>> seen;
    for (size_t i = 0; i < listed.ids.size(); ++i) {
      const int64_t id = listed.ids[i];
      if (id < 0 || id >= tables_.grid().size()) return false;
      if (!seen.emplace(id, listed.pairs ? i % 2 : 0).second) return false;
    }
    return true;
  }

  AttributesId WithoutIds(Attributes attributes) {
    return tables_.Intern(
        attributes.Remove(kOpaqueGroups).Remove(kOpaqueGroupSize).Remove(kOpaquePairs));
  }

  Program& program_;
  Tables& tables_;
  Context& context_;
  absl::flat_hash_map<std::pair<OpKind, AttributesId>, Imported> imported_;
  std::vector<OpId> imported_ops_;
  int64_t listed_devices_ = 0;
  bool exchanges_ = false;
  std::array<int64_t, 4> needed_ = {1, 1, 1, 1};  // By IdScope.
};

}  // namespace

absl::Status CheckGridSize(ProcessGrid grid, const Limits& limits) {
  if (SaturatingMultiply(grid.replicas, grid.partitions) <= limits.max_devices)
    return absl::OkStatus();
  return OverLimit(
      "TOO_MANY_DEVICES",
      absl::StrCat(grid.replicas, " replicas of ", grid.partitions,
                   " partitions are more devices than the limit of ", limits.max_devices),
      "use fewer");
}

bool SeemsToCommunicate(const Attributes& attributes, Program& program, Context& context) {
  int64_t listed_devices = 0;
  return SeemsToCommunicate(Parameters(attributes, program, context, listed_devices),
                            attributes.Text(attr::kCallTargetName));
}

absl::Status ImportExchanges(Program& program, StatedGrid stated, Context& context) {
  Importer importer(program, context);
  RETURN_IF_ERROR(importer.ImportOps());
  RETURN_IF_ERROR(importer.AddMeshOfPartitions(stated.partitions));
  RETURN_IF_ERROR(importer.SetGrid(stated));
  importer.DropStrayIds();
  return absl::OkStatus();
}

}  // namespace shardc
