#include "core/cost/trip_count.h"

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "core/base/arithmetic.h"
#include "core/base/status_macros.h"
#include "core/cost/loops/prove_trips.h"
#include "core/ir/attributes.h"
#include "core/ir/compiled.h"
#include "core/ops/loops.h"

namespace shardc {
namespace {

using loops::Trips;

constexpr IntsKey kPosition("shardc.loop");
constexpr IntsKey kLeastTrips("shardc.least_trips");
constexpr IntsKey kMostTrips("shardc.most_trips");

// `i < n` ends within 2^31 trips whatever n is. So large a bound comes from the counter's type, and
// says nothing of the loop.
constexpr int64_t kUselessBound = (int64_t{1} << 30) - 1;

absl::StatusOr<Trips> WithStatedCount(const OpView& loop, int64_t position, Trips proven) {
  const Attribute* stated = loop.attributes().Find(kStatedTripCount);
  if (stated == nullptr) return proven;
  if (stated->ints.size() != 1 || stated->ints[0] < 0) {
    return InvalidInput("INVALID_TRIP_COUNT",
                        absl::StrCat("the trip count of loop ", position, " is not a count"),
                        absl::StrCat("make `", kStatedTripCount, "` one integer, 0 or more"));
  }
  const int64_t count = stated->ints[0];
  if (proven.least <= count && count <= proven.most) return Trips{count, count};
  const bool exact = proven.least == proven.most;
  const std::string truth = count < proven.least
                                ? absl::StrCat(exact ? "exactly " : "at least ", proven.least)
                                : absl::StrCat(exact ? "exactly " : "at most ", proven.most);
  return InvalidInput(
      "INVALID_TRIP_COUNT",
      absl::StrCat("loop ", position, " is given a trip count of ", count,
                   ", but the program makes it ", truth),
      exact ? "state counts only for loops that have none" : "state one that can be");
}

absl::Status WriteTrips(const std::vector<OpId>& loops, absl::FunctionRef<Trips(OpId)> proven,
                        Program& program) {
  for (int64_t position = 0; position < std::ssize(loops); ++position) {
    const OpView loop = program.op(loops[position]);
    const absl::StatusOr<Trips> trips = WithStatedCount(loop, position, proven(loop.id()));
    if (!trips.ok()) return At(loop.place(), trips.status());
    program.SetAttributes(loop.id(), program.tables().Intern(Attributes(loop.attributes())
                                                                 .SetInt(kPosition, position)
                                                                 .SetInt(kLeastTrips, trips->least)
                                                                 .SetInt(kMostTrips, trips->most)));
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status CountTrips(Program& program, Context& context) {
  const std::vector<OpId> loops = LoopsOf(program);
  if (loops.empty()) return absl::OkStatus();
  ASSIGN_OR_RETURN(auto proven, loops::ProveTrips(program, context));
  return WriteTrips(loops, [&](OpId loop) { return proven[loop]; }, program);
}

absl::Status TakeKnownTrips(Program& program) {
  const auto known = [&](OpId loop) {
    const Attributes& attributes = program.op(loop).attributes();
    return Trips{attributes.Int(kKnownTripCount), attributes.Int(kKnownTripCount, kSaturated)};
  };
  return WriteTrips(LoopsOf(program), known, program);
}

Figure TripCount(const OpView& loop) {
  const int64_t most = loop.attributes().Int(kMostTrips, kSaturated);
  if (loop.attributes().Int(kLeastTrips) == most) return Counted(most, true);
  return {1, false, most < kUselessBound ? most : kSaturated};
}

int64_t LoopPosition(const OpView& loop) { return loop.attributes().Int(kPosition); }

AttributesId WithoutTripCounts(const OpView& op) {
  if (!op.attributes().Has(kPosition)) return op.attributes_id();
  Attributes attributes = op.attributes();
  for (const IntsKey name : {kStatedTripCount, kPosition, kLeastTrips, kMostTrips}) {
    attributes.Remove(name);
  }
  return op.program().tables().Intern(attributes);
}

}  // namespace shardc
