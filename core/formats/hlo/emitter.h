// Appends the ops of a compiled module to its program.
#pragma once

#include "absl/types/span.h"
#include "core/formats/hlo/module.h"
#include "core/ir/compiled.h"
#include "core/ir/program.h"
#include "core/ops/builder.h"

namespace shardc::hlo {

struct Emitter {
  // Each result is stored as its array says.
  Values Add(OpKind kind, ValueSpan operands, absl::Span<const Array> results,
             AttributesId attributes = Tables::kNoAttributes,
             absl::Span<const RegionId> regions = {});
  Values AddArguments(RegionId to, absl::Span<const Array> arrays);

  // These three take no time and no memory.

  // The same values, once all that makes them has ended. They are held until then.
  Values Await(ValueSpan values);
  ValueId View(ValueId value, const Array& as);
  // Values that hold no data of the program's, such as the state of an asynchronous op.
  Values Placeholders(absl::Span<const Array> arrays);

  Array ArrayOf(ValueId value) const {
    return {program.value(value).type, compilation.stored_bytes[value]};
  }

  Program& program;
  Compilation& compilation;
  // Where the next op stands.
  RegionId region;
  Location location;
};

}  // namespace shardc::hlo
