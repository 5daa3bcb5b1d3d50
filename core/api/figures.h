// Reading and comparing the figures of replies, which may be from other versions of shardc.
#pragma once

#include <cstdint>

#include "shardc/v1/diff.pb.h"
#include "shardc/v1/plan.pb.h"

namespace shardc::api {

// The most that a chip holds. Before 0.3.0, `peak_memory_bytes` was another figure, with no fusion.
int64_t PeakBytes(const v1::Summary& summary);

// Summary.exact, for one figure.
bool HasExactBytes(const v1::Summary& summary);
bool HasExactFlops(const v1::Summary& summary);
bool HasExactMemory(const v1::Summary& summary);

// Whether their flops can be compared, though their cost models may differ.
bool CountFlopsAlike(const v1::Summary& a, const v1::Summary& b);

// Whether both define flops, memory and time alike.
bool SameCostModel(const v1::Summary& a, const v1::Summary& b);

// Whether they agree in bytes, flops, the memory of chip and host, and the time if both have one.
// Across cost models, a difference counts only where no change of definition can explain it.
bool SameTotals(const v1::Summary& a, const v1::Summary& b);

// Whether anything changed beside the digest.
bool DiffersVisibly(const v1::DiffResponse& diff);

}  // namespace shardc::api
