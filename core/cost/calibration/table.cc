// Reads a table of timings: CSV with any usual separator, Markdown, or aligned columns. Its header
// is the first line that names a time and a size. Columns that it does not know are ignored.
#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "core/base/status_macros.h"
#include "core/cost/calibration/cells.h"
#include "core/cost/calibration/readers.h"

namespace shardc::calibration {
namespace {

enum Column : uint8_t {
  kTime,
  kBusbw,
  kAlgbw,
  kTflops,
  kBytes,
  kDevices,
  kNodes,
  kBatch,
  kM,
  kN,
  kK,
  kFlops,
  kKind,
  kType,
  kChip,
  kColumns
};

struct ColumnInfo {
  std::string_view names;  // As Letters() gives them. Errors use the first.
  Quantity quantity = Quantity::kCount;
};
constexpr std::array<ColumnInfo, kColumns> kColumnInfo = {{
    {"time latency duration elapsed avgtime meantime mediantime timeavg", Quantity::kSeconds},
    {"busbw busbandwidth", Quantity::kBytesPerSecond},
    {"algbw algobw algbandwidth", Quantity::kBytesPerSecond},
    {"tflops", Quantity::kFlopsPerSecond},
    {"bytes size messagesize msgsize message", Quantity::kBytes},
    {"devices gpus chips ranks nranks ngpus numgpus numdevices worldsize"},
    {"nodes hosts nnodes numnodes"},
    {"b batch batchsize"},
    {"m"},
    {"n"},
    {"k"},
    {"flops"},
    {"kind op opname operation collective test"},
    {"dtype type datatype precision"},
    {"hardware chip"},
}};

// Each gives the time of a row.
constexpr std::array kTimings = {kTime, kBusbw, kAlgbw, kTflops};

struct Field {
  size_t position = 0;
  NumberForm form;
};

struct Header {
  char separator = ',';
  size_t width = 0;
  std::array<std::optional<Field>, kColumns> fields;
};

bool Names(Column column, std::string_view name) {
  return IsAmong(Letters(name), kColumnInfo[column].names);
}

// If the heading is that of this column, as "Time (us)", "time_ms" and "seconds" are of the time.
std::optional<NumberForm> FormOf(Column column, std::string_view heading) {
  NumberForm form = {.quantity = kColumnInfo[column].quantity};
  if (form.quantity <= Quantity::kBytes) form.unit = 1;
  if (form.quantity == Quantity::kBytesPerSecond) form.unit = 1e9;
  if (form.quantity == Quantity::kFlopsPerSecond) form.unit = 1e12;
  if (Names(column, heading)) return form;
  heading = heading.substr(0, heading.find_last_not_of(")] ") + 1);
  const size_t cut = heading.find_last_of("([_ ") + 1;
  form.unit = UnitOf(heading.substr(cut), form.quantity);
  const bool named =
      cut == 0 ? column == kTime && heading.size() > 1 : Names(column, heading.substr(0, cut));
  return named && form.unit.has_value() ? std::optional(form) : std::nullopt;
}

std::optional<Header> HeaderIn(std::string_view line) {
  constexpr size_t kMostColumns = 256;
  absl::ConsumePrefix(&line, "#");
  for (const char separator : {'\t', ';', ',', '|', ' '}) {
    std::vector<std::string> cells = CellsOf(line, separator);
    if (cells.size() < 2 || cells.size() > kMostColumns) continue;
    // Between aligned columns, a unit in brackets belongs to the word before it.
    for (size_t i = cells.size() - 1; separator == ' ' && i > 0; --i) {
      if (!cells[i].starts_with('(') && !cells[i].starts_with('[')) continue;
      cells[i - 1] += cells[i];
      cells.erase(cells.begin() + static_cast<ptrdiff_t>(i));
    }
    Header header = {.separator = separator, .width = cells.size()};
    for (size_t i = cells.size(); i-- > 0;) {
      if (cells[i].empty() || absl::ascii_isdigit(cells[i][0])) continue;
      for (int column = 0; column < kColumns; ++column) {
        const std::optional<NumberForm> form = FormOf(static_cast<Column>(column), cells[i]);
        if (form.has_value()) header.fields[column] = {i, *form};
      }
    }
    const auto has = [&](Column column) { return header.fields[column].has_value(); };
    if (std::ranges::any_of(kTimings, has) && (has(kBytes) || has(kFlops) || has(kM)))
      return header;
  }
  return std::nullopt;
}

std::optional<ElementType> TypeNamed(std::string_view name) {
  using enum ElementType;
  static constexpr auto kOtherNames = std::to_array<std::pair<std::string_view, ElementType>>({
      {"bf16 bfloat16", kBF16},
      {"f16 fp16 float16 half", kF16},
      {"f32 fp32 float32 float tf32", kF32},
      {"f64 fp64 float64 double", kF64},
      {"f8 fp8 float8 f8e4m3fn float8e4m3fn", kF8E4M3FN},
      {"i8 s8 int8", kI8},
  });
  const std::string letters = Letters(name.substr(name.rfind('.') + 1));  // As in torch.bfloat16.
  for (const auto& [names, type] : kOtherNames) {
    if (IsAmong(letters, names)) return type;
  }
  return ElementNamed(name);
}

class RowReader {
 public:
  RowReader(const Header& header, std::vector<std::string> cells)
      : header_(header), cells_(std::move(cells)) {}

  std::string_view Cell(Column column) const {
    const std::optional<Field>& field = header_.fields[column];
    if (!field.has_value() || field->position >= cells_.size()) return {};
    return cells_[field->position];
  }

  bool HasFigure(Column column) const {
    return std::ranges::any_of(Cell(column), absl::ascii_isdigit);
  }

  // A separator inside a number, as in 1,024, shifts the cells after it.
  bool IsTooWide() const {
    const auto extra =
        cells_.begin() + static_cast<ptrdiff_t>(std::min(header_.width, cells_.size()));
    return !std::all_of(extra, cells_.end(), [](const std::string& cell) { return cell.empty(); });
  }

  absl::Status Read(Measurement& m) const {
    m.chip = Cell(kChip);
    RETURN_IF_ERROR(m.kind.subject == Subject::kCollective ? ReadCollective(m) : ReadKernel(m));
    ASSIGN_OR_RETURN(m.seconds, Seconds(m));
    return absl::OkStatus();
  }

 private:
  // The row's time, or else what its rate comes to.
  absl::StatusOr<double> Seconds(const Measurement& m) const {
    const auto at_rate = [&](double amount, Column column) -> absl::StatusOr<double> {
      ASSIGN_OR_RETURN(const double rate, Number(column));
      return rate > 0 ? amount / rate : 0;
    };
    if (HasFigure(kTime)) return Number(kTime);
    if (m.work.flops > 0 && HasFigure(kTflops)) return at_rate(m.work.flops, kTflops);
    if (m.kind.subject != Subject::kCollective) return Number(kTime);
    if (HasFigure(kAlgbw) && !HasFigure(kBusbw)) return at_rate(m.bytes, kAlgbw);
    return at_rate(m.bytes * BusFactor(m.kind.collective, m.devices), kBusbw);
  }

  absl::StatusOr<double> Number(Column column, std::optional<double> otherwise = {}) const {
    const std::optional<Field>& field = header_.fields[column];
    if (field.has_value() && !Cell(column).empty()) return ReadNumber(Cell(column), field->form);
    if (otherwise.has_value()) return *otherwise;
    const std::string_view names = kColumnInfo[column].names;
    return BadMeasurements(absl::StrCat("the row has no `", names.substr(0, names.find(' ')), "`"),
                           "give it in a column of that name");
  }

  absl::Status ReadCollective(Measurement& m) const {
    constexpr double kMostCount = 1e15;
    ASSIGN_OR_RETURN(m.bytes, Number(kBytes));
    ASSIGN_OR_RETURN(const double devices, Number(kDevices));
    ASSIGN_OR_RETURN(const double nodes, Number(kNodes, 0));
    m.devices = static_cast<int64_t>(std::min(devices, kMostCount));
    m.nodes = static_cast<int64_t>(std::min(nodes, kMostCount));
    if (m.devices > 1) return absl::OkStatus();
    return BadMeasurements("the collective has fewer than two devices", "count those of all nodes");
  }

  absl::Status ReadKernel(Measurement& m) const {
    KernelWork& work = m.work;
    if (m.kind.subject == Subject::kCopy) {
      ASSIGN_OR_RETURN(work.traffic_bytes, Number(kBytes));
      return absl::OkStatus();
    }
    const std::optional<ElementType> type = TypeNamed(Cell(kType));
    if (!type.has_value() || BitWidth(*type) == 0) {
      return BadMeasurements(Cell(kType).empty() ? "the row has no element type"
                                                 : absl::StrCat("there is no element type `",
                                                                Cell(kType).substr(0, 40), "`"),
                             "give one such as bf16 in a column `dtype`");
    }
    work.flop_type = *type;
    work.hand_written = m.kind.subject == Subject::kAttention;
    if (work.hand_written) {
      ASSIGN_OR_RETURN(work.flops, Number(kFlops));
      ASSIGN_OR_RETURN(work.traffic_bytes, Number(kBytes, 0));
      return absl::OkStatus();
    }
    ASSIGN_OR_RETURN(const double batch, Number(kBatch, 1));
    ASSIGN_OR_RETURN(const double rows, Number(kM));
    ASSIGN_OR_RETURN(const double columns, Number(kN));
    ASSIGN_OR_RETURN(const double depth, Number(kK));
    if (std::min({batch, rows, columns, depth}) == 0) {
      return BadMeasurements("the product has a size of 0", "leave the row out");
    }
    work.flops = 2 * batch * rows * columns * depth;
    work.traffic_bytes =
        batch * (rows * depth + depth * columns + rows * columns) * BitWidth(*type) / 8;
    return absl::OkStatus();
  }

  const Header& header_;
  const std::vector<std::string> cells_;
};

// The rows under one header.
class Section {
 public:
  Section(const File& file, const Header& header, Context& context)
      : file_(file), header_(header), context_(context) {}

  void Add(int64_t line, std::string_view text) { lines_.emplace_back(line, text); }

  absl::Status ReadInto(std::vector<Measurement>& all) {
    FindDecimalMark();
    for (const auto& [line, text] : lines_) {
      RETURN_IF_ERROR(context_.Poll());
      const Place place = file_.PlaceOf(line);
      RETURN_IF_ERROR(At(place, ReadRow(RowOf(text), place, all)));
    }
    return absl::OkStatus();
  }

 private:
  RowReader RowOf(std::string_view text) const {
    return {header_, CellsOf(text, header_.separator)};
  }

  void FindDecimalMark() {
    char mark = 0;
    for (size_t i = 0; i < lines_.size() && mark == 0; ++i) {
      const RowReader row = RowOf(lines_[i].second);
      for (const Column column : {kTime, kBusbw, kAlgbw, kTflops, kBytes}) {
        if (mark == 0) mark = DecimalMarkIn(row.Cell(column));
      }
    }
    for (std::optional<Field>& field : header_.fields) {
      if (field.has_value()) field->form.decimal_mark = mark;
    }
  }

  std::optional<Kind> KindOf(const RowReader& row) const {
    if (!row.Cell(kKind).empty()) return KindIn(row.Cell(kKind));
    if (!row.Cell(kM).empty()) return Kind{Subject::kProduct};
    if (file_.kind.has_value() || header_.fields[kKind].has_value()) return file_.kind;
    return KindIn(file_.name.substr(file_.name.rfind('/') + 1));
  }

  absl::Status ReadRow(const RowReader& row, const Place& place, std::vector<Measurement>& all) {
    const bool sized = row.HasFigure(kBytes) || row.HasFigure(kFlops) || row.HasFigure(kM);
    const bool timed =
        std::ranges::any_of(kTimings, [&](Column column) { return row.HasFigure(column); });
    if (!sized || !timed) {
      if (sized || timed) WarnSkipped(place, sized ? "it has no time" : "it has no size", context_);
      return absl::OkStatus();
    }
    if (row.IsTooWide()) {
      return BadMeasurements("the row has more cells than the header",
                             "put quotes around a cell that holds the separator");
    }
    const std::optional<Kind> kind = KindOf(row);
    if (kind.has_value())
      return row.Read(all.emplace_back(Measurement{.place = place, .kind = *kind}));
    if (row.Cell(kKind).empty()) {
      return BadMeasurements("nothing says what the row times",
                             "fill a column `kind`, or name it as with --kind all_gather");
    }
    WarnSkipped(place, absl::StrCat("shardc has no model of `", row.Cell(kKind).substr(0, 40), "`"),
                context_);
    return absl::OkStatus();
  }

  const File& file_;
  Header header_;
  Context& context_;
  std::vector<std::pair<int64_t, std::string_view>> lines_;
};

}  // namespace

absl::StatusOr<std::vector<Measurement>> ReadTable(const File& file, Context& context) {
  std::vector<Section> sections;
  int64_t number = 0;
  for (const std::string_view line : LinesOf(file.text)) {
    RETURN_IF_ERROR(context.Poll(100));
    ++number;
    if (const std::optional<Header> header = HeaderIn(line)) {
      sections.emplace_back(file, *header, context);
    } else if (!sections.empty() && !line.starts_with('#')) {
      sections.back().Add(number, line);
    }
  }
  std::vector<Measurement> all;
  for (Section& section : sections) RETURN_IF_ERROR(section.ReadInto(all));
  return all;
}

}  // namespace shardc::calibration
