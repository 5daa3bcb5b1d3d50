#include "core/explain/warn/unknowns.h"

#include <algorithm>
#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "core/base/arithmetic.h"
#include "core/explain/warn/losses.h"

namespace shardc {
namespace {

void WarnOfLoops(const DeviceProgram& device, const Schedule& schedule, Context& context) {
  std::vector<char> reached;
  for (const Loop& loop : schedule.loops) {
    reached.push_back(static_cast<char>(
        loop.parent < 0 ||
        (reached[loop.parent] != 0 && schedule.loops[loop.parent].trip_count != 0)));
    if (loop.trip_count.has_value() || reached.back() == 0) continue;
    const std::string bound =
        loop.max_trip_count ? absl::StrCat(", at most ", *loop.max_trip_count, ",") : ",";
    context.Warn(
        {.code = "TRIP_COUNT_UNKNOWN",
         .cause = absl::StrCat("loop ", loop.position, " has an unknown trip count", bound,
                               " and the totals count one trip"),
         .fix = absl::StrCat("state it, as with --trip-count ", loop.position, "=",
                             loop.max_trip_count ? absl::StrCat(*loop.max_trip_count) : "N"),
         .place = device.program.op(loop.op).place()});
  }
}

// Only the first is named, since binding it often binds the others.
void WarnOfSizes(const Program& program, Context& context) {
  const Tables& tables = program.tables();
  if (std::ranges::all_of(tables.type_ids(), [&](TypeId type) { return tables.IsStatic(type); }))
    return;
  const std::vector<ValueId>& arguments = program.main().arguments;
  for (size_t i = 0; i < arguments.size(); ++i) {
    const Type& type = program.type(arguments[i]);
    if (type.IsStatic()) continue;
    const auto dim = absl::c_find(type.dims, kDynamic) - type.dims.begin();
    context.Warn({.code = "SIZE_UNKNOWN",
                  .cause = absl::StrCat("argument ", i, " is ", FormatType(type),
                                        ": the totals take dynamic sizes as 1, and the plan takes "
                                        "them to divide by the axes that split them"),
                  .fix = absl::StrCat("bind it, as with --size ", i, "=", dim, ":SIZE"),
                  .place = PlaceOf(program.interface().arguments[i].location)});
    return;
  }
  const auto values = program.value_ids();
  for (const ValueId value : values) {
    if (program.type(value).IsStatic() || !program.value(value).op.valid()) continue;
    context.Warn({.code = "SIZE_UNKNOWN",
                  .cause = absl::StrCat("the size of ", FormatType(program.type(value)),
                                        " depends on data, and the totals take it as 1"),
                  .fix = "give the value a static shape",
                  .place = program.op(program.value(value).op).place()});
    return;
  }
}

void WarnOfOverflow(const Totals& totals, Context& context) {
  std::vector<std::string_view> names;
  const auto look = [&](std::string_view name, Figure figure) {
    if (figure.value == kSaturated) names.push_back(name);
  };
  look("bytes received", totals.bytes);
  look("flops", totals.flops);
  look("elements computed", totals.elements);
  look("bytes held", totals.peak_memory_bytes);
  if (names.empty()) return;
  context.Warn(
      {.code = "COUNT_OVERFLOW",
       .cause = absl::StrCat("the ", absl::StrJoin(names, " and the "),
                             " of a device do not fit 64 bits, so the count stops at ", kSaturated),
       .fix = "check the shapes and trip counts, or plan one step in place of many"});
}

}  // namespace

void WarnOfUnknownCounts(const DeviceProgram& device, const Schedule& schedule, Context& context) {
  WarnOfLoops(device, schedule, context);
  WarnOfSizes(*device.source, context);
  WarnOfOverflow(schedule.totals, context);
}

void WarnOfAllUnknowns(const DeviceProgram& device, const Schedule& schedule, Context& context) {
  warn::Kernels(ProgramFacts(device.program), context);
  warn::InexactExchanges(device, schedule, context);
  WarnOfUnknownCounts(device, schedule, context);
}

}  // namespace shardc
