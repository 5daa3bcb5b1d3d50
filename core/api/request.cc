#include "core/api/request.h"

#include <algorithm>
#include <cmath>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/ascii.h"
#include "absl/strings/strip.h"
#include "core/api/api.h"
#include "core/api/diagnostics.h"
#include "core/api/hardware_messages.h"
#include "core/api/reply.h"
#include "core/api/sharding_messages.h"
#include "core/api/typed.h"
#include "core/base/decode.h"
#include "core/base/select.h"
#include "core/base/status_macros.h"
#include "core/formats/read.h"
#include "core/ir/parse_type.h"
#include "google/protobuf/io/tokenizer.h"
#include "google/protobuf/json/json.h"
#include "google/protobuf/text_format.h"

namespace shardc::api {
namespace {

std::vector<ShardingOverride> ReadShardingOverrides(const List<v1::ShardingOverride>& messages,
                                                    std::string_view field) {
  std::vector<ShardingOverride> overrides;
  for (const v1::ShardingOverride& message : messages) {
    const auto read = [&message](MeshSpan meshes, int mesh, int rank) {
      return ReadAnnotation(message.sharding(), meshes, rank, mesh);
    };
    overrides.push_back({message.select(), read, {.field = Indexed(field, std::ssize(overrides))}});
  }
  return overrides;
}

absl::StatusOr<ShardingId> ReadClosedSharding(const v1::Annotation& message, int rank,
                                              Tables& tables) {
  ASSIGN_OR_RETURN(const Annotation annotation, ReadAnnotation(message, tables.meshes(), rank));
  if (!annotation.IsClosed()) {
    return BadRequest("a dimension is left open", "say which axes split it, or None");
  }
  return tables.Intern(annotation.ToSharding(rank));
}

// Request files.

// Text that is a whole valid message with a program does not happen by chance.
bool ParseBinary(std::string_view bytes, v1::CompileRequest& request) {
  if (!request.ParseFromString(bytes)) return false;
  const v1::Program& program = request.program();
  return !program.text().empty() || !program.data().empty() || !program.functions().empty();
}

// Whether the first word after the comments is a field of the request.
bool LooksLikeTextProto(std::string_view text) {
  while ((text = absl::StripLeadingAsciiWhitespace(text)).starts_with('#')) {
    text.remove_prefix(std::min(text.find('\n'), text.size()));
  }
  const std::string_view word = text.substr(0, text.find_first_of(" \t\r\n{:<"));
  return v1::CompileRequest::descriptor()->FindFieldByName(word) != nullptr;
}

constexpr std::string_view kSeeProto = "see CompileRequest in shardc/v1/service.proto";

absl::Status ParseJson(std::string_view text, v1::CompileRequest& request) {
  absl::Status status = google::protobuf::json::JsonStringToMessage(text, &request);
  if (status.ok()) return status;
  // The library varies the white space of its messages, so that nobody relies on them.
  std::string cause(status.message());
  absl::RemoveExtraAsciiWhitespace(&cause);
  return BadRequest(cause, kSeeProto);
}

absl::Status ParseTextProto(std::string_view text, v1::CompileRequest& request) {
  struct FirstError : google::protobuf::io::ErrorCollector {
    void RecordError(int line, int column, std::string_view message) override {
      status.Update(At({.line = line + 1, .column = column + 1},
                       BadRequest(absl::StripSuffix(message, "."), kSeeProto)));
    }
    absl::Status status;
  } error;
  google::protobuf::TextFormat::Parser parser;
  parser.RecordErrorsTo(&error);
  if (parser.ParseFromString(text, &request)) return absl::OkStatus();
  error.status.Update(BadRequest("the text proto cannot be read", kSeeProto));
  return error.status;
}

absl::Status ParseRequestFile(std::string bytes, const Limits& limits,
                              v1::CompileRequest& request) {
  std::string storage;
  ASSIGN_OR_RETURN(const std::string_view content, DecodeText(bytes, limits, storage));
  if (ParseBinary(content, request)) return absl::OkStatus();
  request.Clear();
  if (const std::optional<std::string> json = JsonIn(content)) return ParseJson(*json, request);
  if (LooksLikeTextProto(content)) return ParseTextProto(content, request);
  // What was unzipped once need not be unzipped again.
  request.mutable_program()->set_data(storage.empty() ? std::move(bytes) : std::move(storage));
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<Program> ReadProgram(const v1::Program& message, Context& context) {
  const bool typed = !message.functions().empty();
  if (int{typed} + int{!message.text().empty()} + int{!message.data().empty()} > 1) {
    return InField("program", BadRequest("the program is given in more than one form",
                                         "give only one of text, data and functions"));
  }
  if (typed) return ReadTyped(message, context);
  if (message.has_replica_count() || message.has_partition_count()) {
    return InField("program",
                   BadRequest("replica_count and partition_count are only for a typed program",
                              "give mhlo.num_replicas and mhlo.num_partitions in the text"));
  }
  if (!message.meshes().empty() || message.dialect() != v1::DIALECT_UNSPECIFIED) {
    return InField("program", BadRequest("meshes and dialect are only for a typed program",
                                         "give functions, or change the mesh by overrides.mesh"));
  }
  return ReadText(message.text().empty() ? message.data() : message.text(), context,
                  message.entry());
}

absl::StatusOr<Overrides> ReadOverrides(const v1::Overrides& message, const Limits& limits) {
  Overrides overrides{
      .mesh_place = {.field = "overrides.mesh"},
      .arguments = ReadShardingOverrides(message.arguments(), "overrides.arguments"),
      .results = ReadShardingOverrides(message.results(), "overrides.results"),
  };
  if (message.has_mesh()) {
    ASSIGN_OR_RETURN(overrides.mesh, InField("overrides.mesh", ReadMesh(message.mesh(), limits)));
  }
  for (const v1::KernelOverride& kernel : message.kernels()) {
    const Place place{.field = Indexed("overrides.kernels", std::ssize(overrides.kernels))};
    overrides.kernels.push_back({kernel.select(), kernel.rule(), kernel.flops(), place});
  }
  for (const v1::SizeBinding& size : message.sizes()) {
    const Place place{.field = Indexed("overrides.sizes", std::ssize(overrides.sizes))};
    overrides.sizes.push_back({size.select(), size.dim(), size.size(), place});
  }
  for (const v1::TripCountOverride& trips : message.trip_counts()) {
    const Place place{.field = Indexed("overrides.trip_counts", std::ssize(overrides.trip_counts))};
    overrides.trip_counts.push_back({trips.select(), trips.count(), place});
  }
  for (int i = 0; i < message.free_constraints_size(); ++i) {
    overrides.freed_constraints.push_back(
        {message.free_constraints(i), {.field = Indexed("overrides.free_constraints", i)}});
  }
  return overrides;
}

absl::StatusOr<PartitionOptions> ReadPlanOptions(const v1::PlanOptions& message) {
  if (message.memory_limit_bytes() < 0) {
    return InField("options.memory_limit_bytes",
                   BadRequest("the memory limit is negative", "give 0 for no limit"));
  }
  PartitionOptions options = {.search = !message.no_search(),
                              .memory_limit_bytes = message.memory_limit_bytes(),
                              .minimize_bytes = message.minimize_bytes(),
                              .keep_special_values = message.keep_special_values()};
  if (message.has_hardware()) {
    ASSIGN_OR_RETURN(options.hardware,
                     InField("options.hardware", ReadHardware(message.hardware())));
  }
  return options;
}

absl::StatusOr<VerifyOptions> ReadVerifyOptions(const v1::VerifyRequest& request,
                                                const Program& program, Context& context) {
  VerifyOptions options{.seed = request.seed()};
  if (request.dynamic_size() < 0) {
    return InField("dynamic_size", BadRequest("the size is negative", "give 0 or more"));
  }
  if (request.has_dynamic_size()) options.dynamic_size = request.dynamic_size();
  std::vector<std::string_view> names(program.main().arguments.size());
  for (int i = 0; i < std::ssize(names); ++i) names[i] = ArgumentName(program, i);
  options.arguments.resize(names.size());
  for (int i = 0; i < request.ranges_size(); ++i) {
    RETURN_IF_ERROR(context.Poll(std::ssize(names)));
    const v1::InputRange& range = request.ranges(i);
    const std::string field = Indexed("ranges", i);
    if (!std::isfinite(range.max() - range.min()) || range.min() > range.max()) {
      return InField(field, BadRequest("the range is empty or endless", "give min <= max"));
    }
    ASSIGN_OR_RETURN(const std::vector<int> selected,
                     InField(field, Select(range.select(), names, "argument")));
    for (const int argument : selected) {
      options.arguments[argument].range = ValueRange{range.min(), range.max()};
    }
  }
  return options;
}

absl::StatusOr<ReshardTask> ReadReshard(const v1::PlanReshardRequest& request, const Limits& limits,
                                        Tables& tables) {
  if (!request.has_mesh() || !request.has_source() || !request.has_target()) {
    return BadRequest("a field is missing", "give mesh, type, source and target");
  }
  ASSIGN_OR_RETURN(Mesh mesh, InField("mesh", ReadMesh(request.mesh(), limits)));
  tables.meshes().push_back(std::move(mesh));
  ASSIGN_OR_RETURN(const Type type, InField("type", ParseType(request.type(), limits)));
  ReshardTask task{.type = tables.Intern(type)};
  ASSIGN_OR_RETURN(task.source,
                   InField("source", ReadClosedSharding(request.source(), type.rank(), tables)));
  ASSIGN_OR_RETURN(task.target,
                   InField("target", ReadClosedSharding(request.target(), type.rank(), tables)));
  return task;
}

absl::StatusOr<v1::CompileRequest> ReadRequestFile(std::string bytes, const Limits& limits) {
  v1::CompileRequest request;
  RETURN_IF_ERROR(PublicError(ParseRequestFile(std::move(bytes), limits, request)));
  return request;
}

}  // namespace shardc::api
