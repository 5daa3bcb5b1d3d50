// A program that is read once, and planned for one mesh after another.
#pragma once

#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "core/api/diagnostics.h"
#include "core/base/context.h"
#include "core/base/diagnostic.h"
#include "core/formats/overrides/annotate.h"
#include "core/ir/mesh.h"
#include "core/ir/program.h"
#include "shardc/v1/service.pb.h"

namespace shardc::api {

// It borrows from the request. Safe to share between threads.
class SweptProgram {
 public:
  static absl::StatusOr<SweptProgram> Read(const v1::SweepRequest& request, Context& context);

  // The one that Overrides.mesh would replace, after the request's overrides. It may have no axes.
  const Mesh& mesh() const { return mesh_; }
  int64_t op_count() const { return program_.op_ids().size(); }
  // See AxesPerhapsDropped().
  const std::vector<std::string>& dropped_axes() const { return dropped_axes_; }

  // Hands `take` the summary that Compile gives with `mesh` among the overrides, or if that is
  // null, with the request's overrides as they are. Gives Compile's warnings if `take` returns
  // true, and else none. It needs a context of its own.
  absl::StatusOr<List<v1::Diagnostic>> Plan(const Mesh* mesh, const v1::PlanOptions& options,
                                            absl::FunctionRef<bool(const v1::Summary&)> take,
                                            Context& context) const;

 private:
  SweptProgram(Program program, Overrides overrides)
      : program_(std::move(program)), overrides_(std::move(overrides)) {}

  Program program_;  // As written.
  Overrides overrides_;
  std::vector<Diagnostic> warnings_;  // Of the reader.
  Mesh mesh_;
  std::vector<std::string> dropped_axes_;
};

}  // namespace shardc::api
