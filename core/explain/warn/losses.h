// The kinds of loss. Each function adds its warnings to the context.
#pragma once

#include <string>

#include "core/cost/op_facts.h"
#include "core/explain/warn/warn.h"

namespace shardc::warn {

// "`params['w']` (8x16xf32)", or "the 8x16xf32 of `stablehlo.add`" if it has no name.
std::string Describe(const Program& program, ValueId value);

// The mesh of the axes in use, or if there are none the first that has axes. One must have.
int MeshOf(MeshSpan meshes, AxisSpan used);

// Gives the axes that it warned of. The planner may use an axis that no annotation has.
AxisList UnusedAxes(const DeviceProgram& device, Context& context);
void UnevenAnnotations(const Program& program, const Propagation& propagation, Context& context);
void IgnoredConstraints(const Program& program, const Propagation& propagation, Context& context);
void UndoneConstraints(const DeviceProgram& device, const Schedule& schedule, Context& context);

void InexactExchanges(const DeviceProgram& device, const Schedule& schedule, Context& context);
// Whole gathers, and repeated work. Work that is repeated only along `unused` is left to the
// warning about those axes, unless no other axis splits it either.
void Waste(const DeviceProgram& device, const ProgramFacts& facts, const Schedule& schedule,
           AxisSpan unused, Context& context);

// Work that is not counted or only estimated, and partitioning that is assumed. Like the last, it
// takes the facts of the per-device program.
void Kernels(const ProgramFacts& facts, Context& context);

}  // namespace shardc::warn
