// For the commands that take both a program and a module that XLA has compiled.
#pragma once

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "client/client.h"

namespace shardc::client {

// Whether shardc made up its axes, as the program names none.
bool IsDerived(const v1::Mesh& mesh);

// Audits a module that is to be compared with `other`. The shardings in the request, and the
// flags that change a plan, are for that side, so they are left out. Unless the request has a mesh,
// it takes those of `other`, if they fit.
absl::Status AuditBeside(const v1::CompileResponse& other, const Client& client,
                         v1::CompileRequest& request, v1::CompileResponse& plan);

// Both plans are here, so they are not sent to a server, which may be older than the method.
absl::StatusOr<v1::DiffResponse> CompareHere(const v1::DiffRequest& request, Limits limits);

}  // namespace shardc::client
