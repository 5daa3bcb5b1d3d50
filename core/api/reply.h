// The parts of a response, from what the stages made.
#pragma once

#include <string_view>

#include "absl/status/status.h"
#include "core/api/diagnostics.h"
#include "core/base/context.h"
#include "core/check/verify/verify.h"
#include "core/cost/schedule/schedule.h"
#include "core/ir/device_program.h"
#include "core/ir/program.h"
#include "core/propagate/propagate.h"
#include "core/propagate/varying/varying.h"
#include "shardc/v1/service.pb.h"

namespace shardc::api {

v1::CollectiveKind KindMessage(TransferKind kind);

void WriteOrigin(const Tables& tables, OriginId id, v1::Origin& out);
void WriteLocation(const Tables& tables, const Location& location, v1::Location& out);

// The name of an argument in replies and selectors.
std::string_view ArgumentName(const Program& program, int index);

void WriteTensor(const Tables& tables, TypeId type, ShardingId sharding, v1::Tensor& out);

// `arguments` and `results`.
void WriteBoundary(const Program& program, const DeviceProgram& plan, v1::CompileResponse& out);

absl::Status WriteValues(const Program& program, const Propagation& propagation,
                         const Variance& variance, Context& context, List<v1::ValueSharding>& out);

// `plan` is null for a reshard by itself.
void WriteSchedule(const Tables& tables, const Schedule& schedule, const DeviceProgram* plan,
                   v1::Schedule& out);

void WriteSummary(const Tables& tables, const Schedule& schedule, v1::Summary& out);

void WriteVerdict(const Verdict& verdict, v1::VerifyResponse& out);

}  // namespace shardc::api
