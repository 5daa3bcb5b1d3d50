#include "core/explain/selection.h"

#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/functional/function_ref.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "core/base/diagnostic.h"
#include "core/base/select.h"
#include "core/base/status_macros.h"

namespace shardc::explain {
namespace {

// A line of the program's text, or of a source file.
struct Line {
  std::string_view file;  // Empty for the text.
  int32_t number = 0;
};

bool IsSameFile(std::string_view path, std::string_view given) {
  const auto ends_with = [](std::string_view whole, std::string_view end) {
    return absl::ConsumeSuffix(&whole, end) && (whole.empty() || whole.ends_with('/'));
  };
  return !path.empty() && (ends_with(path, given) || ends_with(given, path));
}

std::optional<Line> ParseLine(std::string_view selector) {
  const size_t colon = selector.rfind(':');
  Line line{.file = selector.substr(0, colon)};
  if (colon == std::string_view::npos ||
      line.file.find_first_not_of("0123456789:,") == std::string_view::npos ||
      !absl::SimpleAtoi(selector.substr(colon + 1), &line.number)) {
    return std::nullopt;
  }
  if (line.file == "line" || line.file.ends_with(".mlir") || line.file.ends_with(".mlir.gz"))
    line.file = {};
  return line;
}

class Selector {
 public:
  Selector(const PlanFacts& facts, absl::Span<const Finding> findings, std::string_view text)
      : facts_(facts), program_(facts.program()), findings_(findings), text_(text) {
    for (const ValueId value : program_.main().arguments) AddPort({.value = value});
    for (int32_t i = 0; i < std::ssize(program_.main().results); ++i) AddPort({.result = i});
  }

  absl::StatusOr<Selection> Run() const {
    RETURN_IF_ERROR(CheckSelector(text_));
    if (absl::c_linear_search(names_, text_))
      return WithTransfers(Ports(0, ports_.size(), text_, "value"));
    const size_t arguments = program_.main().arguments.size();
    std::string_view rest = text_;
    if (absl::ConsumePrefix(&rest, "collective:") || absl::ConsumePrefix(&rest, "#"))
      return OfCollective(rest);
    if (absl::ConsumePrefix(&rest, "arg:"))
      return WithTransfers(Ports(0, arguments, rest, "argument"));
    if (absl::ConsumePrefix(&rest, "result:"))
      return WithTransfers(Ports(arguments, ports_.size() - arguments, rest, "result"));
    if (const std::optional<Line> line = ParseLine(text_)) return OfLine(*line);
    if (std::vector<TensorRef> named = Named(); !named.empty())
      return WithTransfers(std::move(named));
    const bool positions = text_.find_first_not_of("0123456789:,+- ") == std::string_view::npos;
    auto ports = Ports(0, positions ? arguments : ports_.size(), text_, "value");
    return ports.ok() ? WithTransfers(std::move(ports)) : Unknown();
  }

 private:
  void AddPort(TensorRef ref) {
    ports_.push_back(ref);
    names_.push_back(facts_.sites().NameOf(ref));
  }

  absl::StatusOr<std::vector<TensorRef>> Ports(size_t first, size_t count,
                                               std::string_view selector,
                                               std::string_view noun) const {
    ASSIGN_OR_RETURN(const std::vector<int> selected,
                     Select(selector, absl::MakeConstSpan(names_).subspan(first, count), noun));
    std::vector<TensorRef> refs;
    for (const int i : selected) refs.push_back(ports_[first + i]);
    return refs;
  }

  // Each function has its own names. The entry function nearly always stands first in the text.
  std::vector<TensorRef> Named() const {
    const size_t hash = text_.find('#');
    int32_t index = -1;
    if (hash != std::string_view::npos && !absl::SimpleAtoi(text_.substr(hash + 1), &index))
      return {};
    std::vector<TensorRef> named;
    for (const ValueId id : program_.value_ids()) {
      const Value& value = program_.value(id);
      if (value.name.empty() || value.name != text_.substr(0, hash)) continue;
      if (index < 0 ||
          (value.op.valid() && id.index() - program_.op(value.op).result().index() == index))
        named.push_back({.value = id});
    }
    SortBy(named, [&](TensorRef ref) { return facts_.sites().LocationOf(ref).line; });
    return named;
  }

  static void SortBy(std::vector<TensorRef>& refs, absl::FunctionRef<int64_t(TensorRef)> key) {
    absl::c_sort(refs, [&](TensorRef a, TensorRef b) {
      return std::pair(key(a), a) < std::pair(key(b), b);
    });
  }

  absl::Status Nothing(std::string_view noun, std::string_view fix) const {
    return InvalidInput("NOTHING_SELECTED", absl::StrCat("`", text_, "` selects no ", noun), fix);
  }

  absl::Status Unknown() const {
    std::vector<std::string_view> names = names_;
    if (text_.starts_with('%')) {
      names.clear();
      for (const ValueId id : program_.value_ids()) names.push_back(program_.value(id).name);
    }
    const std::string near = NearNames(text_, names);
    return Nothing("value", absl::StrCat("use ", near.empty() ? "" : "a name such as ", near,
                                         near.empty() ? "" : ", or ",
                                         "arg:N, result:N, collective:N, line:N or FILE:LINE"));
  }

  absl::StatusOr<Selection> OfCollective(std::string_view number) const {
    int32_t index = 0;
    if (!absl::SimpleAtoi(number, &index) || index < 0 || index >= std::ssize(findings_)) {
      return Nothing("collective", findings_.empty() ? "the plan has none"
                                                     : absl::StrCat("use a number from 0 to ",
                                                                    findings_.size() - 1));
    }
    Selection selection{.transfers = {index}};
    if (const TensorRef moved = Moved(findings_[index]); moved.valid()) selection.values = {moved};
    return selection;
  }

  // The line of `location` in the file of `line`, or 0.
  int32_t NumberIn(const Line& line, const Location& location) const {
    if (line.file.empty()) return std::max(location.line, 0);
    if (!location.origin.valid()) return 0;
    const Origin& origin = facts_.tables().origins()[location.origin];
    return IsSameFile(origin.file, line.file) ? origin.line : 0;
  }

  absl::Status NoSuchLine(const Line& line, int64_t nearest) const {
    if (nearest > 0) {
      return Nothing("op", absl::StrCat("the nearest is `", line.file.empty() ? "line" : line.file,
                                        ":", nearest, "`"));
    }
    std::vector<std::string_view> files;
    for (const Origin& origin : facts_.tables().origins()) {
      files.push_back(origin.file.substr(origin.file.rfind('/') + 1));
    }
    const std::string near = NearNames(line.file, files);
    return Nothing("op", near.empty() ? "the program has no source lines; save it with "
                                        "as_text(debug_info=True), or use line:N"
                                      : absl::StrCat("use a file such as ", near));
  }

  absl::StatusOr<Selection> OfLine(const Line& line) const {
    std::vector<TensorRef> values;
    int64_t nearest = 0;
    for (const ValueId id : program_.value_ids()) {
      if (!program_.value(id).op.valid()) continue;
      const int64_t number = NumberIn(line, program_.op(program_.value(id).op).location());
      if (number == 0) continue;
      if (number == line.number) values.push_back({.value = id});
      if (nearest == 0 || std::abs(number - line.number) < std::abs(nearest - line.number))
        nearest = number;
    }
    if (values.empty()) return NoSuchLine(line, nearest);
    // The largest first, as a line of Python also makes small constants and indices.
    SortBy(values, [&](TensorRef ref) { return -program_.type(ref.value).ElementCount(); });
    return WithTransfers(std::move(values), line);
  }

  TensorRef Moved(const Finding& finding) const {
    return finding.from.valid() ? facts_.RefOf(facts_.tile(finding.from).global) : TensorRef();
  }

  absl::StatusOr<Selection> WithTransfers(absl::StatusOr<std::vector<TensorRef>> values,
                                          const std::optional<Line>& line = std::nullopt) const {
    RETURN_IF_ERROR(values.status());
    std::vector<TensorRef> sought = *values;
    for (const TensorRef ref : *values) {
      sought.push_back({.value = facts_.Original(facts_.sites().ValueOf(ref))});
    }
    SortBy(sought, [](TensorRef) { return 0; });
    const auto is_sought = [&](TensorRef ref) { return absl::c_binary_search(sought, ref); };
    Selection selection{.values = *std::move(values)};
    for (int32_t i = 0; i < std::ssize(findings_); ++i) {
      const Finding& finding = findings_[i];
      bool concerned =
          is_sought(Moved(finding)) || is_sought(finding.subject) ||
          (finding.required.has_value() && is_sought(finding.required->split.annotation)) ||
          (line.has_value() && NumberIn(*line, finding.location) == line->number);
      for (const Split& split : finding.splits) concerned |= is_sought(split.annotation);
      if (!finding.from.valid()) {
        for (const ValueId result : facts_.source().op(finding.op).results())
          concerned |= is_sought(facts_.RefOf(result));
      }
      if (concerned) selection.transfers.push_back(i);
    }
    return selection;
  }

  const PlanFacts& facts_;
  const Program& program_;
  const absl::Span<const Finding> findings_;
  const std::string_view text_;
  std::vector<TensorRef> ports_;  // The arguments, then the results.
  std::vector<std::string_view> names_;
};

}  // namespace

absl::StatusOr<Selection> SelectSubjects(const PlanFacts& facts, absl::Span<const Finding> findings,
                                         std::string_view selector) {
  return Selector(facts, findings, selector).Run();
}

}  // namespace shardc::explain
