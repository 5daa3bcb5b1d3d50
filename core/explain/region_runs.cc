#include "core/explain/region_runs.h"

#include <cstdint>

namespace shardc {

IdVector<RegionId, Figure> RegionRuns(const Program& program, const Schedule& schedule) {
  IdVector<RegionId, Figure> runs(program.region_ids().size(), Figure{1});
  for (const Loop& loop : schedule.loops) {
    for (const int i : {0, 1}) runs[program.op(loop.op).regions()[i]] = loop.RunsOf(i);
  }
  // An op's id is higher than those inside it, so outer regions are settled first.
  for (int32_t index = program.op_ids().size() - 1; index >= 0; --index) {
    const OpView op = program.op(OpId(index));
    for (const RegionId region : op.regions()) runs[region] = runs[region] * runs[op.parent()];
  }
  return runs;
}

}  // namespace shardc
