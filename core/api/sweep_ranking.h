// The trials of a sweep: their figures, and their order.
#pragma once

#include <string>
#include <string_view>

#include "absl/status/status.h"
#include "core/api/diagnostics.h"
#include "shardc/v1/sweep.pb.h"

namespace shardc::api {

// As Mesh.spec takes them.
std::string Spelling(const List<v1::MeshAxis>& axes);

void WriteFigures(const v1::Summary& summary, v1::SweepTrial& trial);

// Refuses a trial from a caller that could not be ranked with those of this sweep.
absl::Status CheckTrial(const v1::SweepTrial& trial, bool is_timed, bool counts_items);

// Trials without a time must have been through Rank(), which finds the wasteful ones.
bool RanksBefore(const v1::SweepTrial& a, const v1::SweepTrial& b);

// Sorts the best first, and sets all that follows from the figures: `mesh`, `items_per_second`,
// `work`, and which of those that fit are wasteful.
void Rank(List<v1::SweepTrial>& trials);

// SweepResponse.ranked_by.
std::string_view RankedBy(bool is_timed, bool counts_items);

}  // namespace shardc::api
