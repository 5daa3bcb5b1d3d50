// Compiles the program of an ExplainRequest again, with changes.
#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "core/api/pipeline.h"
#include "core/base/context.h"
#include "core/explain/editor.h"
#include "core/explain/plan_facts.h"
#include "shardc/v1/service.pb.h"

namespace shardc::api {

struct Trial {
  explain::ProgramChange change;
  bool unsearched = false;
};

// Each trial starts from a fork of the program as it was read, so its figures are those of a
// request of its own.
class TrialCompiler {
 public:
  // `as_written` is the request's program without its overrides. All must outlive this.
  TrialCompiler(const v1::ExplainRequest& request, const Program& as_written,
                const explain::PlanFacts& facts, Context& context)
      : request_(request), as_written_(as_written), facts_(facts), context_(context) {}

  // The plan has no warnings and no variance. Absent if there is none, as under a memory limit.
  absl::StatusOr<std::optional<Compiled>> CompileOne(const Trial& trial) const;

  // Calls `take`, on any thread, with the index and the plan of each trial that has one. It says
  // whether that plan's figures are to be reported, as only then are its layouts checked. Returns
  // the indices of those that pass, in order.
  absl::StatusOr<std::vector<size_t>> CompileEach(
      absl::Span<const Trial> trials, absl::FunctionRef<bool(size_t, const Compiled&)> take) const;

 private:
  v1::Overrides OverridesOf(const Trial& trial) const;
  absl::StatusOr<Compiled> Compile(const Trial& trial, const v1::Overrides& overrides,
                                   Context& context) const;

  const v1::ExplainRequest& request_;
  const Program& as_written_;
  const explain::PlanFacts& facts_;
  Context& context_;
};

}  // namespace shardc::api
