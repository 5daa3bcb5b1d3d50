// From the syntax of a compiled module to the program that each device runs.
#pragma once

#include "absl/status/status.h"
#include "core/base/context.h"
#include "core/formats/hlo/device_lists.h"
#include "core/formats/hlo/module.h"
#include "core/formats/text/cursor.h"
#include "core/ir/compiled.h"

namespace shardc::hlo {

// Fills an empty program, whose tables have their grid, as core/ir/compiled.h describes. Calls are
// inlined and tuples are flattened. `cursor` runs over the module's text.
absl::Status Import(const Module& module, Cursor& cursor, DeviceLists& lists, Context& context,
                    Program& program, Compilation& compilation);

}  // namespace shardc::hlo
