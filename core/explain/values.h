// Why a value has its sharding.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "core/base/context.h"
#include "core/explain/plan_facts.h"
#include "core/explain/sites.h"
#include "core/propagate/provenance.h"

namespace shardc::explain {

// These mirror the messages of explain.proto, which describes their fields.

struct Hop {
  std::string text;
  Arrival arrival;
  int64_t omitted_before = 0;
};

struct Rival {
  std::string text;
  AxisRef axis;
  Site site;
  Victory victory = Victory::kEarlier;
};

struct AxisExplanation {
  AxisRef axis;
  std::string text;
  Site site;
  std::vector<Hop> chain;
  std::vector<Rival> rivals;
};

struct DimExplanation {
  std::vector<AxisExplanation> axes;
  std::string text;
};

struct PlannedLayout {
  std::string text;
  std::string spec;
};

struct ValueExplanation {
  TensorRef ref;
  std::string text;
  int64_t count = 1;
  std::vector<DimExplanation> dims;
  std::vector<PlannedLayout> planned;
};

// Values of one op kind, type and sharding share the explanation of the first. Only the first few
// explanations are made, so their counts may add up to less than the tensors.
absl::StatusOr<std::vector<ValueExplanation>> ExplainValues(const PlanFacts& facts,
                                                            absl::Span<const TensorRef> refs,
                                                            Context& context);

}  // namespace shardc::explain
