// Reads what nccl-tests and rccl-tests print, amid whatever else a job logs:
//
//   # Collective test starting: all_reduce_perf
//   #  Rank  0 Group  0 Pid  37300 on  node1 device  0 [0x05] NVIDIA H100 80GB HBM3
//   #     size     count    type   redop    root     time   algbw   busbw #wrong     time ...
//      8388608   2097152   float     sum      -1    91.10   92.08  161.14      0    94.94 ...
//
// Launchers put prefixes before lines, and older versions leave columns out or blank.
#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "absl/types/span.h"
#include "core/base/status_macros.h"
#include "core/cost/calibration/readers.h"

namespace shardc::calibration {
namespace {

using Words = absl::Span<const std::string_view>;

// The figures of the run that is out of place.
struct Row {
  int64_t line = 0;
  double bytes = 0;
  bool reduces = false;
  double microseconds = 0;
  double algbw = 0;  // In GB/s to two decimals, like the next.
  double busbw = 0;
};

bool IsCount(std::string_view word) { return std::ranges::all_of(word, absl::ascii_isdigit); }

bool IsType(std::string_view word) {
  constexpr std::array kStarts = {"float", "half", "double", "bfloat", "int", "uint", "f8", "fp8"};
  return std::ranges::any_of(kStarts, [&](const char* start) { return word.starts_with(start); });
}

bool ReadFigures(Words words, Row& row) {
  return words.size() >= 3 && absl::SimpleAtod(words[0], &row.microseconds) &&
         absl::SimpleAtod(words[1], &row.algbw) && absl::SimpleAtod(words[2], &row.busbw) &&
         row.microseconds > 0 && std::isfinite(row.microseconds + row.algbw + row.busbw) &&
         std::abs(row.bytes / row.microseconds / 1e3 - row.algbw) <= 0.011 + 0.02 * row.algbw;
}

// A row is printed in pieces, and a launcher may put a tag such as "[1,0]<stdout>:" before each.
bool IsTagged(std::string_view word) { return absl::StrContains(word, '[') || word.ends_with(':'); }

// A row begins with two counts and a type. Its time is 0 if its figures do not agree.
std::optional<Row> RowIn(Words words) {
  while (words.size() > 3 && !(IsCount(words[0]) && IsCount(words[1]) && IsType(words[2]))) {
    words.remove_prefix(1);
  }
  Row row;
  if (words.size() <= 3 || !absl::SimpleAtod(words[0], &row.bytes)) return std::nullopt;
  words.remove_prefix(3);
  if (absl::ascii_isalpha(words[0].front())) {
    row.reduces = !words[0].starts_with("none");
    words.remove_prefix(1);
  }
  while (!words.empty() && IsTagged(words[0])) words.remove_prefix(1);
  // The column of the root may stand before the time.
  if (!ReadFigures(words, row) && (words.empty() || !ReadFigures(words.subspan(1), row))) {
    row.microseconds = 0;
  }
  return row;
}

// The words after the first that is `word`.
Words After(Words words, std::string_view word) {
  const auto at = static_cast<size_t>(std::ranges::find(words, word) - words.begin());
  return words.subspan(std::min(at + 1, words.size()));
}

class NcclReader {
 public:
  NcclReader(const File& file, Context& context) : file_(file), context_(context) {}

  absl::StatusOr<std::vector<Measurement>> Read() && {
    int64_t number = 0;
    for (const std::string_view line : LinesOf(file_.text)) {
      RETURN_IF_ERROR(context_.Poll());
      ++number;
      const std::vector<std::string_view> words =
          absl::StrSplit(line, absl::ByAnyChar(" \t#>|"), absl::SkipEmpty());
      if (std::optional<Row> row = RowIn(words)) {
        row->line = number;
        runs_.back().rows.push_back(*row);
      } else {
        ReadHeading(words);
      }
    }
    for (Run& run : runs_) RETURN_IF_ERROR(AddRun(run));
    return std::move(measurements_);
  }

 private:
  // A table, and what the lines before it say.
  struct Run {
    std::string_view program;
    std::set<std::string_view> ranks;  // Of the first group.
    std::set<std::string_view> hosts;
    std::string chip;
    std::vector<Row> rows;
  };

  Run& RunWithoutRows() { return runs_.back().rows.empty() ? runs_.back() : runs_.emplace_back(); }

  void ReadHeading(Words words) {
    if (!After(words, "concluded:").empty()) return;
    for (const std::string_view word : words) {
      if (word.ends_with("_perf") || word.ends_with("_perf_mpi")) {
        RunWithoutRows().program = word.substr(word.rfind('/') + 1);
      }
    }
    const Words rank = After(words, "Rank");
    const Words host = After(rank, "on");
    const Words device = After(host, "device");
    const Words group = After(rank, "Group");
    if (device.empty() || (!group.empty() && group[0] != "0")) return;
    Run& run = RunWithoutRows();
    run.ranks.insert(rank[0]);
    run.hosts.insert(host[0]);
    run.chip = absl::StrJoin(device.subspan(std::min<size_t>(2, device.size())), " ");
  }

  static bool Agrees(const Row& row, CollectiveKind kind, const Run& run) {
    const double busbw = row.algbw * BusFactor(kind, std::ssize(run.ranks));
    return std::abs(busbw - row.busbw) <= 0.021 + 0.002 * row.busbw;
  }

  // Older versions do not name the test. An all-gather and an all-to-all then look alike.
  absl::StatusOr<CollectiveKind> KindOf(const Run& run, const Row& fastest) const {
    std::optional<Kind> kind = KindIn(run.program);
    if (!kind.has_value()) kind = file_.kind;
    if (!kind.has_value()) kind = KindIn(file_.name.substr(file_.name.rfind('/') + 1));
    if (!kind.has_value() && fastest.reduces) {
      const bool once = Agrees(fastest, CollectiveKind::kReduceScatter, run);
      kind = {.collective = once ? CollectiveKind::kReduceScatter : CollectiveKind::kAllReduce};
    }
    if (!kind.has_value() || kind->subject != Subject::kCollective) {
      return BadMeasurements("nothing says which collective this is",
                             "name it, as with --kind all_gather");
    }
    if (Agrees(fastest, kind->collective, run)) return kind->collective;
    return BadMeasurements(absl::StrCat("busbw is not that of ", CollectiveName(kind->collective),
                                        " on the ", run.ranks.size(), " devices that are listed"),
                           "keep all lines that begin with \"# Rank\", and check --kind");
  }

  absl::Status AddRun(Run& run) {
    std::erase_if(run.rows, [&](const Row& row) {
      if (row.bytes == 0) return true;  // A size that is too small to divide among the devices.
      if (row.microseconds > 0) return false;
      WarnSkipped(file_.PlaceOf(row.line), "it is cut or garbled", context_);
      return true;
    });
    if (run.rows.empty()) return absl::OkStatus();
    // The bandwidths of small rows are rounded to nothing.
    const Row& fastest = *std::ranges::max_element(run.rows, {}, &Row::algbw);
    const Place place = file_.PlaceOf(fastest.line);
    if (run.ranks.empty()) {
      return At(place, BadMeasurements("nothing says which devices ran this test",
                                       "keep the lines that begin with \"# Rank\""));
    }
    if (run.ranks.size() == 1 || (!run.program.empty() && !KindIn(run.program).has_value())) {
      WarnSkipped(place,
                  run.ranks.size() == 1 ? "its test ran on one device"
                                        : absl::StrCat("shardc has no model of ", run.program),
                  context_);
      return absl::OkStatus();
    }
    const absl::StatusOr<CollectiveKind> kind = KindOf(run, fastest);
    RETURN_IF_ERROR(At(place, kind.status()));
    for (const Row& row : run.rows) {
      measurements_.push_back({.place = file_.PlaceOf(row.line),
                               .chip = run.chip,
                               .kind = {.collective = *kind},
                               .seconds = row.microseconds / 1e6,
                               .bytes = row.bytes,
                               .devices = std::ssize(run.ranks),
                               .nodes = std::ssize(run.hosts)});
    }
    return absl::OkStatus();
  }

  const File& file_;
  Context& context_;
  std::vector<Run> runs_ = std::vector<Run>(1);
  std::vector<Measurement> measurements_;
};

}  // namespace

absl::StatusOr<std::vector<Measurement>> ReadNcclTests(const File& file, Context& context) {
  const bool printed =
      absl::StrContains(file.text, "out-of-place") || absl::StrContains(file.text, "Using devices");
  if (!printed) return std::vector<Measurement>();
  return NcclReader(file, context).Read();
}

}  // namespace shardc::calibration
