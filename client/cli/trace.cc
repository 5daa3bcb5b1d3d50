#include "client/cli/trace.h"

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "client/cli/json.h"
#include "client/cli/table.h"
#include "client/cli/text_planner.h"
#include "client/cli/text_summary.h"
#include "client/cli/wording.h"
#include "core/base/arithmetic.h"

namespace shardc::client {
namespace {

// Loops are not unrolled past this many slices.
constexpr int64_t kMostSlices = 100'000;
constexpr int kOutside = -1;  // In place of a loop.

// Something that takes time, once in each trip of the loops around it.
struct Activity {
  std::string_view category;
  std::string track;
  std::string name;
  std::string details;  // A JSON object.
  double start = 0;
  double duration = 0;
  int loop = kOutside;
};

// One run of an activity. Its ends are in whole nanoseconds, so that rounding makes no overlap.
struct Slice {
  const Activity* activity = nullptr;
  double begin = 0;
  double end = 0;
};

double Nanoseconds(double seconds) { return std::round(seconds * 1e9); }
std::string AsMicroseconds(double nanoseconds) {
  return absl::StrFormat("%.3f", nanoseconds / 1e3);
}

std::string Details(absl::FunctionRef<void(JsonWriter&)> write) {
  JsonWriter json(/*indented_depth=*/0);
  write(json.BeginObject());
  return std::string(json.End().text());
}

void WritePlace(const v1::Location& location, JsonWriter& json) {
  json.Key("where").Text(Where(location));
  if (location.origin().stack().empty()) return;
  json.Key("stack").BeginList();
  for (const v1::Frame& frame : location.origin().stack()) json.Text(FormatFrame(frame));
  json.End();
}

Activity Computing(const v1::ComputeSpan& span) {
  return {.category = "compute",
          .track = "compute",
          .name = span.op().substr(span.op().rfind('.') + 1),
          .details = Details([&](JsonWriter& json) {
            json.Key("kernels").Integer(span.kernel_count());
            WritePlace(span.location(), json);
          }),
          .start = span.start_seconds(),
          .duration = span.duration_seconds(),
          .loop = span.has_loop() ? span.loop() : kOutside};
}

Activity Looping(const v1::Loop& loop) {
  return {.category = "loop",
          .track = "loops",
          .name = loop.has_trip_count()
                      ? absl::StrCat("loop of ", FormatCount(loop.trip_count(), "trip"))
                      : "loop of unknown length, drawn as one trip",
          .details = Details([&](JsonWriter& json) { WritePlace(loop.location(), json); }),
          .start = loop.start_seconds(),
          .duration = loop.duration_seconds(),
          .loop = loop.has_parent() ? loop.parent() : kOutside};
}

Activity Copying(const v1::HostCopy& copy) {
  return {.category = "host copy",
          .track = copy.to_host() ? "links: to the host" : "links: from the host",
          .name = absl::StrCat("copy of ", copy.local_type()),
          .details = Details([&](JsonWriter& json) { WritePlace(copy.location(), json); }),
          .start = copy.start_seconds(),
          .duration = copy.duration_seconds(),
          .loop = copy.has_loop() ? copy.loop() : kOutside};
}

// `members` are the collectives that run as one.
Activity Exchanging(const v1::CompileResponse& plan, const std::vector<int>& members) {
  const v1::Collective& c = plan.schedule().collectives(members.front());
  const auto describe = [&](JsonWriter& json) {
    int64_t bytes = 0;
    bool unknown = false;
    json.Key("collectives").BeginList();
    for (const int member : members) {
      json.Integer(member);
      bytes = SaturatingAdd(bytes, plan.schedule().collectives(member).received_bytes());
      unknown |= plan.schedule().collectives(member).bytes_unknown();
    }
    json.End();
    if (!unknown) json.Key("received_bytes").Integer(bytes);
    const bool explained = c.has_cause() && c.cause() < plan.causes_size();
    json.Key("tiles").Text(TilesOf(c));
    WritePlace(c.location(), json);
    json.Key("why").Text(explained ? plan.causes(c.cause()).text() : Why(c));
  };
  return {.category = "collective",
          .track = absl::StrCat("links: ",
                                c.links().empty() ? "none" : absl::StrJoin(c.links(), " and ")),
          .name = absl::StrCat(
              KindOf(c), " over ", AxesOf(c, plan.schedule()),
              members.size() > 1 ? absl::StrCat(" (", members.size(), " combined)") : ""),
          .details = Details(describe),
          .start = c.start_seconds(),
          .duration = c.duration_seconds(),
          .loop = c.has_loop() ? c.loop() : kOutside};
}

std::vector<Activity> ActivitiesOf(const v1::CompileResponse& plan) {
  const v1::Schedule& schedule = plan.schedule();
  std::vector<Activity> activities;
  for (const v1::Loop& loop : schedule.loops()) {
    if (loop.has_start_seconds()) activities.push_back(Looping(loop));
  }
  for (const v1::ComputeSpan& span : plan.timeline().compute())
    activities.push_back(Computing(span));
  std::vector<std::vector<int>> members(schedule.collectives_size());
  for (int i = 0; i < schedule.collectives_size(); ++i) {
    const v1::Collective& c = schedule.collectives(i);
    if (c.has_start_seconds()) members[c.has_combined_with() ? c.combined_with() : i].push_back(i);
  }
  for (const std::vector<int>& group : members) {
    if (!group.empty()) activities.push_back(Exchanging(plan, group));
  }
  for (const v1::HostCopy& copy : schedule.host_copies()) {
    if (copy.has_start_seconds()) activities.push_back(Copying(copy));
  }
  return activities;
}

int64_t TripsShown(const v1::Loop& loop, int64_t most) {
  return std::min(loop.has_trip_count() ? loop.trip_count() : 1, most);
}

// The most trips of any one loop that keep the slices within bounds; at least 1.
int64_t MostTrips(const v1::Schedule& schedule, const std::vector<Activity>& activities) {
  int64_t most = kMostSlices;
  for (; most > 1; most /= 2) {
    std::vector<int64_t> runs = {1};  // Outside, then within each loop.
    for (const v1::Loop& loop : schedule.loops()) {
      runs.push_back(SaturatingMultiply(runs[loop.has_parent() ? loop.parent() + 1 : 0],
                                        TripsShown(loop, most)));
    }
    int64_t slices = 0;
    for (const int64_t trips : runs) slices = SaturatingAdd(slices, trips);
    for (const Activity& activity : activities)
      slices = SaturatingAdd(slices, runs[activity.loop + 1]);
    if (slices <= kMostSlices + std::ssize(activities)) break;
  }
  return most;
}

// In order of their beginnings.
std::vector<Slice> Unroll(const v1::Schedule& schedule, const std::vector<Activity>& activities,
                          int64_t most_trips) {
  std::vector<std::vector<double>> delays = {{0}};  // Of each run: outside, then within each loop.
  for (const v1::Loop& loop : schedule.loops()) {
    std::vector<double> trips;
    for (const double delay : delays[loop.has_parent() ? loop.parent() + 1 : 0]) {
      for (int64_t trip = 0; trip < TripsShown(loop, most_trips); ++trip) {
        trips.push_back(delay + static_cast<double>(trip) * loop.trip_seconds());
      }
    }
    delays.push_back(std::move(trips));
  }
  std::vector<Slice> slices;
  for (const Activity& activity : activities) {
    for (const double delay : delays[activity.loop + 1]) {
      const double start = activity.start + delay;
      slices.push_back({&activity, Nanoseconds(start), Nanoseconds(start + activity.duration)});
    }
  }
  std::ranges::stable_sort(slices, {}, &Slice::begin);
  return slices;
}

// Viewers show tracks as threads, whose slices must not overlap. One that would, as an inner loop
// does, goes to a further thread of the same name.
class Threads {
 public:
  struct Thread {
    std::string_view name;
    double free_at = 0;
  };

  // Returns the thread's id, from 1. Takes slices in order of their beginnings.
  int64_t Place(const Slice& slice) {
    auto thread = std::ranges::find_if(threads_, [&](const Thread& other) {
      return other.free_at <= slice.begin && other.name == slice.activity->track;
    });
    if (thread == threads_.end()) thread = threads_.insert(thread, {slice.activity->track});
    thread->free_at = slice.end;
    return thread - threads_.begin() + 1;
  }
  const std::vector<Thread>& all() const { return threads_; }

 private:
  std::vector<Thread> threads_ = {{"compute"}};
};

JsonWriter& BeginEvent(std::string_view phase, std::string_view name, int64_t thread,
                       JsonWriter& json) {
  return json.BeginObject()
      .Key("ph")
      .Text(phase)
      .Key("name")
      .Text(name)
      .Key("pid")
      .Integer(1)
      .Key("tid")
      .Integer(thread);
}

void WriteName(std::string_view of, int64_t thread, std::string_view name, JsonWriter& json) {
  BeginEvent("M", of, thread, json).Key("args").BeginObject().Key("name").Text(name).End().End();
}

void WriteSlices(const std::vector<Slice>& slices, JsonWriter& json) {
  Threads threads;
  for (const Slice& slice : slices) {
    const Activity& activity = *slice.activity;
    BeginEvent("X", activity.name, threads.Place(slice), json).Key("cat").Text(activity.category);
    json.Key("ts")
        .Raw(AsMicroseconds(slice.begin))
        .Key("dur")
        .Raw(AsMicroseconds(slice.end - slice.begin));
    json.Key("args").Raw(activity.details).End();
  }
  int64_t id = 0;
  for (const Threads::Thread& thread : threads.all())
    WriteName("thread_name", ++id, thread.name, json);
}

void WriteMemory(const v1::Timeline& timeline, JsonWriter& json) {
  for (const v1::MemorySample& sample : timeline.memory()) {
    BeginEvent("C", "memory", 1, json).Key("ts").Raw(AsMicroseconds(Nanoseconds(sample.seconds())));
    json.Key("args").BeginObject().Key("bytes").Integer(sample.bytes()).End().End();
  }
}

}  // namespace

std::string FormatTrace(const v1::CompileResponse& plan, std::string_view file) {
  const v1::Schedule& schedule = plan.schedule();
  const v1::Timing& timing = plan.summary().timing();
  const std::vector<Activity> activities = ActivitiesOf(plan);
  const int64_t most_trips = MostTrips(schedule, activities);
  const bool cut = std::ranges::any_of(
      schedule.loops(), [&](const v1::Loop& loop) { return loop.trip_count() > most_trips; });
  const std::string title = absl::StrCat(
      file, ": one device in ", PlannerName(plan.summary()), "'s plan, estimated on ",
      timing.hardware(), timing.seconds_unknown() ? "; " + WhyInexact(plan.summary()) : "",
      cut ? absl::StrCat("; loops show at most ", FormatCount(most_trips, "trip")) : "");

  JsonWriter json(/*indented_depth=*/2);
  json.BeginObject().Key("displayTimeUnit").Text("ns").Key("traceEvents").BeginList();
  WriteName("process_name", 1, title, json);
  WriteSlices(Unroll(schedule, activities, most_trips), json);
  WriteMemory(plan.timeline(), json);
  json.End().End();
  return std::move(json).Finish();
}

}  // namespace shardc::client
