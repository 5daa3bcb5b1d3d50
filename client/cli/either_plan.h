// For the commands that take both a program and a module that XLA has compiled.
#pragma once

#include "absl/status/status.h"
#include "client/client.h"

namespace shardc::client {

// Takes a request as Job::Parse() gives it.
bool HoldsHlo(const v1::CompileRequest& request);

// Whether shardc made up its axes, as the program names none.
bool IsDerived(const v1::Mesh& mesh);

// Compiles a program, or audits a compiled module. The flags that change a plan then mean nothing,
// so they are taken out of the request.
absl::Status CompileOrAudit(const Client& client, v1::CompileRequest& request,
                            v1::CompileResponse& plan);

// Audits a module that is to be compared with `other`. The shardings in the request are for that
// side, so they are left out. Unless the request has a mesh, it takes those of `other`, if they
// fit.
absl::Status AuditBeside(const v1::CompileResponse& other, const Client& client,
                         v1::CompileRequest& request, v1::CompileResponse& plan);

}  // namespace shardc::client
