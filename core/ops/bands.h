// What is known of the rows of its table that a gather reads, or a scatter writes.
#pragma once

#include <cstdint>
#include <vector>

#include "core/ir/program.h"
#include "core/ops/local/exchange.h"

namespace shardc {

// The slices at position p of their dimension `slices_dim` touch only the rows [lows[p], highs[p])
// of the table's dimension `table_dim`. For x[arange(8) // 2] those are [p / 2, p / 2 + 1).
//
// The two dimensions are then one windowed factor, as a convolution's input and output are.
struct Band {
  int64_t table_dim = 0;
  int64_t slices_dim = 0;
  DimSpan lows;
  DimSpan highs;
};

std::vector<Band> BandsOf(const OpView& op);
// Null if the table's dimension has none.
const Band* FindBand(const std::vector<Band>& bands, int64_t table_dim);
void AddBand(const Band& band, Attributes& attributes);

// With `count` devices along the band: the rows of the table that each tile of a gather's slices
// reads, or the positions of the updates that land in each tile of a scatter's table. A window may
// run past the end and go on from the start, as those of a periodic stencil do.
Windows WindowsOfBand(const OpView& op, const Band& band, int64_t count);
bool WrapsAround(const Windows& windows, int64_t size);
// Fetch(), for such windows.
ValueId FetchAround(Builder& b, const SplitDim& split, const Row& row, const Windows& windows);

}  // namespace shardc
