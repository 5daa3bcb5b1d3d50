#include "core/formats/text/repeated_ops.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string_view>

#include "absl/hash/hash.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/types/span.h"
#include "core/ops/builder.h"

namespace shardc {
namespace {

// Longer ones hold large constants, which seldom repeat, or many ops.
constexpr size_t kLongestLine = 4096;
constexpr int64_t kCreditPerRepeat = 8;
constexpr int64_t kOpsPerLookWithoutCredit = 16;

// The grammar is blind to lines, so an op that seems whole may go on with `, T` or `-> T`. It does
// not if a location follows, or the usual start of an op on the next line. Gives where that is.
const char* FindSuccessor(std::string_view after) {
  constexpr size_t kLongestIndent = 256;
  if (after.starts_with(" loc(")) return after.data() + 1;
  if (after.starts_with('\r')) after.remove_prefix(1);
  if (!after.starts_with('\n')) return nullptr;
  const size_t last = std::min(after.size(), kLongestIndent);
  size_t at = 1;
  while (at < last && (after[at] == ' ' || after[at] == '\t')) ++at;
  if (at == last) return nullptr;
  after.remove_prefix(at);
  return after[0] == '%' || after[0] == 's' || after.starts_with("return") ? after.data() : nullptr;
}

}  // namespace

[[gnu::flatten]] bool RepeatedOps::Read(RegionId region, Location location) {
  split_.clear();
  std::string_view text = cursor_.Rest();
  if (!text.starts_with('%') || !IsWorthALook()) return false;
  const ValueName name = text_.values.TakeName(text);
  if (name.text.size() == 1) return false;

  int32_t index = expected_ < history_.size() ? history_[expected_] : -1;
  if (index >= 0 && Consume(lines_[index], text)) {
    ++expected_;
  } else {
    if (!Split(text)) return false;
    const auto found = lines_by_hash_.find(hash_);
    if (found == lines_by_hash_.end() || !Consume(lines_[found->second], text)) return false;
    index = found->second;
    expected_ = lines_[index].last_seen + 1;
  }
  NoteSeen(index);
  credit_ = std::min(std::max<int64_t>(credit_, 0) + kCreditPerRepeat, kMostCredit);
  if (text[0] == ' ') {
    cursor_.SkipInLine(successor_);
    location.origin = text_.locations.ReadOptional();
  } else {
    cursor_.SkipToNextLine(text.data() + (text[0] == '\r' ? 1 : 0), successor_);
  }
  text_.values.Define(name, AddCopy(lines_[index], name.text, region, location));
  return true;
}

bool RepeatedOps::IsWorthALook() {
  return --credit_ >= 0 || credit_ % kOpsPerLookWithoutCredit == 0;
}

// If `text` starts with the line, removes that, and sets `operands_` and `successor_`.
bool RepeatedOps::Consume(const Line& line, std::string_view& text) {
  std::string_view rest = text;
  operands_.clear();
  const Piece* piece = &pieces_[line.first_piece];
  for (const Piece* const last = piece + line.operand_count;; ++piece) {
    if (!rest.starts_with(piece->text)) return false;
    rest.remove_prefix(piece->text.size());
    if (piece == last) break;
    const ValueId operand = text_.values.TakeUse(rest);
    if (!operand.valid() || text_.program.type_id(operand) != piece->type) return false;
    operands_.push_back(operand);
  }
  successor_ = FindSuccessor(rest);
  if (successor_ == nullptr) return false;
  text = rest;
  return true;
}

// Cuts the line at the start of `text` at each `%`. Fails unless each starts the name of one value.
[[gnu::noinline]] bool RepeatedOps::Split(std::string_view text) {
  const size_t length = text.substr(0, kLongestLine).find('\n');
  if (length == std::string_view::npos) return false;
  text = text.substr(0, length);
  text = absl::StripTrailingAsciiWhitespace(text.substr(0, text.find("loc(")));
  operands_.clear();
  hash_ = 0;
  while (true) {
    Piece& piece = split_.emplace_back(Piece{.text = text.substr(0, text.find('%'))});
    hash_ = absl::HashOf(hash_, piece.text);
    text.remove_prefix(piece.text.size());
    if (text.empty()) return true;
    const ValueId operand = text_.values.TakeUse(text);
    if (!operand.valid()) break;
    operands_.push_back(operand);
    piece.type = text_.program.type_id(operand);
  }
  split_.clear();
  return false;
}

void RepeatedOps::Remember(OpId model, OpKind applies, const char* end) {
  if (split_.empty() || lines_by_hash_.contains(hash_)) return;
  // Split() must have seen what the parser did: the same operands, and the same end.
  const char* const line_end = split_.back().text.data() + split_.back().text.size();
  if (text_.program.op(model).operands() != ValueSpan(operands_) || end < line_end ||
      !std::all_of(line_end, end, absl::ascii_isspace)) {
    return;
  }
  // The alias of a type may be defined anew, a comment may hide a location, and `%a #1` is a use.
  const std::string_view whole(split_.front().text.data(), line_end);
  const auto continues_use = [](const Piece& piece) {
    return absl::StripLeadingAsciiWhitespace(piece.text).starts_with('#');
  };
  if (absl::StrContains(whole, '!') || absl::StrContains(whole, "//") ||
      std::ranges::any_of(split_, continues_use)) {
    return;
  }
  const auto index = static_cast<int32_t>(lines_.size());
  const OpView op = text_.program.op(model);
  lines_.push_back({.kind = op.kind(),
                    .applies = applies,
                    .attributes = op.attributes_id(),
                    .results = op.results(),
                    .first_result = static_cast<int32_t>(result_types_.size()),
                    .first_piece = static_cast<int32_t>(pieces_.size()),
                    .operand_count = static_cast<int32_t>(operands_.size())});
  pieces_.insert(pieces_.end(), split_.begin(), split_.end());
  for (const ValueId result : op.results()) result_types_.push_back(text_.program.type_id(result));
  lines_by_hash_[hash_] = index;
  NoteSeen(index);
}

void RepeatedOps::NoteSeen(int32_t line) {
  lines_[line].last_seen = static_cast<int32_t>(history_.size());
  history_.push_back(line);
}

IdRange<ValueId> RepeatedOps::AddCopy(const Line& line, std::string_view name, RegionId region,
                                      const Location& location) {
  Program& program = text_.program;
  RegionId body;
  if (line.applies != OpKind::kUnknown) body = AddBody(line.applies, region, location);
  const absl::Span<const RegionId> regions(&body, body.valid() ? 1 : 0);
  const absl::Span<const TypeId> types(&result_types_[line.first_result], line.results.size());
  const IdRange<ValueId> results(ValueId(program.value_ids().size()), line.results.size());
  program.AddOp(region, {line.kind, operands_, types, line.attributes, regions, location});
  for (int32_t i = 0; i < results.size(); ++i) {
    Value& result = program.value(results[i]);
    result.annotation = program.value(line.results[i]).annotation;
    result.name = name;
  }
  return results;
}

[[gnu::noinline]] RegionId RepeatedOps::AddBody(OpKind applies, RegionId region,
                                                const Location& location) {
  Builder builder(text_.program, region, location);
  return builder.BinaryRegion(applies, builder.type(operands_.back()));
}

}  // namespace shardc
