#include "core/formats/text/attribute_reader.h"

#include <algorithm>
#include <cstdint>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "core/base/diagnostic.h"
#include "core/formats/text/attribute_values.h"
#include "core/formats/text/group_reader.h"
#include "core/formats/text/inline.h"
#include "core/ir/attribute_keys.h"
#include "core/ops/attribute_syntax.h"
#include "core/ops/table.h"

namespace shardc {
namespace {

// `column` is AttributeSyntax::name or AttributeSyntax::keyword.
template <typename Name>
const AttributeSyntax* FindSyntax(OpKind kind, Name AttributeSyntax::* column,
                                  std::string_view wanted) {
  for (const AttributeSyntax& syntax : Info(kind).attributes) {
    if (syntax.*column == wanted) return &syntax;
  }
  return nullptr;
}

// The parameters of expanded ops that hold integers.
bool IsIntegerParameter(const OpForm& form, std::string_view name) {
  switch (form.expansion) {
    case Expansion::kBroadcastOperands:
      return name == "broadcast_dimensions";
    case Expansion::kIndexSelect:
      return name == "dim" || name == "batch_dims";
    case Expansion::kTupleElement:
      return name == "index";
    case Expansion::kBroadcast:
      return name == "broadcast_sizes";
    case Expansion::kKeep:
      return name == "dimension";
    default:
      return false;
  }
}

// The generic form's name for a keyword that the syntax table does not have.
std::string_view GenericName(std::string_view keyword) {
  if (keyword == "sizes") return "broadcast_sizes";
  if (keyword == "config") return "einsum_config";
  return keyword;
}

}  // namespace

const OpAttributes& AttributeReader::Read(const OpForm& form, std::string_view head,
                                          std::string_view tail) {
  const bool kept = !form.known() || form.expansion == Expansion::kKeep;
  if (head.empty() && tail.empty() && !kept) return none_;
  const auto [entry, is_new] = known_.try_emplace(Spelling(&form, head, tail), nullptr);
  if (!is_new) return *entry->second;

  entry->second = &read_.emplace_back();
  form_ = &form;
  attributes_.clear();
  manual_axes_ = {};
  cursor_.Within(head, [&] { ReadClauses(); });
  cursor_.Within(tail, [&] { ReadClauses(); });
  if (form.kind == OpKind::kManualComputation)
    cursor_.Within(manual_axes_, [&] { ReadManualAxes(); });
  if (kept) attributes_.SetText(attr::kOpName, AttributeKind::kString, form.name);
  read_.back().id = text_.program.tables().Intern(attributes_);
  return read_.back();
}

void AttributeReader::ReadClauses() {
  constexpr int kMostClauses = 16;
  for (int count = 0; count < kMostClauses && !cursor_.AtEnd(); ++count) {
    ReadClause();
    cursor_.Consume(',');
  }
}

void AttributeReader::ReadClause() {
  const char next = cursor_.Peek();
  if (next == '{' || cursor_.LooksAt("<{")) {
    cursor_.AttributeDictionaries(
        [&](std::string_view name, std::string_view value) { ReadEntry(name, value); });
  } else if (next == '<' && form_->expansion == Expansion::kCallRegion) {
    cursor_.SkipGroup();  // The name of a named computation.
  } else if (next == '<' && form_->name.starts_with("sdy.")) {
    read_.back().result_shardings = {shardings_.Read()};
  } else if (next == '[' && form_->kind == OpKind::kSlice) {
    ReadSliceBounds();
  } else if (next == '[' && form_->expansion == Expansion::kTupleElement) {
    ReadSpecialValue("index");
  } else if (next == '"' && form_->expansion == Expansion::kComposite) {
    ReadSpecialValue("name");
  } else if (next == '@' && form_->expansion == Expansion::kCall) {
    ReadSpecialValue(kCallee);
  } else if (next == '@' && form_->kind == OpKind::kCustomCall) {
    attributes_.SetText(attr::kCallTargetName, AttributeKind::kString,
                        Unescape(cursor_.Symbol(), text_.program.tables()));
  } else if (form_->kind == OpKind::kConstant) {
    const std::string_view value = cursor_.SkipUntil("{");
    if (value.empty()) cursor_.Expected("`dense<...>`");
    ReadEntry("value", cursor_.Resolve(value));
  } else if (const std::string_view word = cursor_.Word(); word.empty()) {
    cursor_.Expected(absl::StrCat("an attribute of ", Quoted(form_->name), " or its type"));
  } else if (cursor_.Consume('=')) {
    ReadKeywordValue(word);
  } else {
    ReadBareWord(word);
  }
}

void AttributeReader::ReadBareWord(std::string_view word) {
  if (form_->kind == OpKind::kCompare) {
    const int which = attributes_.Has(attr::kComparisonDirection) ? 1 : 0;
    cursor_.Within(word, [&] {
      ReadAttributeValue(Info(OpKind::kCompare).attributes[which], text_, attributes_);
    });
  } else if (form_->kind == OpKind::kReduce && word == "applies") {
    const std::string_view name = cursor_.Word();
    read_.back().applies = FormOf(name).kind;
    if (!Info(read_.back().applies).Has(Trait::kElementwise)) {
      cursor_.Fail(name.data(), SyntaxError(absl::StrCat(Quoted(name), " is no elementwise op")));
    }
  } else if (form_->kind != OpKind::kReduce || word != "across") {
    cursor_.Fail(word.data(), SyntaxError(absl::StrCat("unexpected ", Quoted(word), " in ",
                                                       Quoted(form_->name))));
  }
}

void AttributeReader::ReadKeywordValue(std::string_view keyword) {
  const OpKind kind = form_->kind;
  const bool is_dot = kind == OpKind::kDotGeneral;
  if (const AttributeSyntax* syntax = FindSyntax(kind, &AttributeSyntax::keyword, keyword)) {
    ReadAttributeValue(*syntax, text_, attributes_);
  } else if (is_dot && keyword == "batching_dims") {
    ReadDimensionPairs(attr::kLhsBatchingDimensions, attr::kRhsBatchingDimensions);
  } else if (is_dot && keyword == "contracting_dims") {
    ReadDimensionPairs(attr::kLhsContractingDimensions, attr::kRhsContractingDimensions);
  } else if (is_dot && keyword == "algorithm") {
    cursor_.Consume("#stablehlo.dot_algorithm");
    attributes_.SetText(
        TextKey(keyword), AttributeKind::kRaw,
        text_.program.tables().Keep(absl::StrCat("#stablehlo.dot_algorithm", cursor_.SkipGroup())));
  } else if (kind == OpKind::kReducePrecision && keyword == "format") {
    ReadFloatFormat();
  } else if (keyword == "window" &&
             (kind == OpKind::kConvolution || kind == OpKind::kDynamicConv)) {
    cursor_.Dictionary([&](std::string_view name, std::string_view value) {
      const AttributeSyntax* field = FindSyntax(kind, &AttributeSyntax::keyword, name);
      if (field == nullptr)
        return cursor_.Fail(name.data(), SyntaxError("a window has no such field"));
      ReadEntry(field->name, value);
    });
  } else if (!ReadSpecialValue(GenericName(keyword))) {
    cursor_.Fail(keyword.data(), SyntaxError(absl::StrCat(Quoted(form_->name), " has no attribute ",
                                                          Quoted(keyword))));
  }
}

void AttributeReader::ReadEntry(std::string_view name, std::string_view value) {
  cursor_.Within(value, [&] {
    if (const AttributeSyntax* syntax = FindSyntax(form_->kind, &AttributeSyntax::name, name)) {
      ReadAttributeValue(*syntax, text_, attributes_);
    } else if (!ReadSpecialValue(name)) {
      if (name == attr::kReplicaGroups) value = WithoutMeshAxes(text_, value);
      attributes_.SetText(TextKey(name), AttributeKind::kRaw, value.empty() ? "unit" : value);
      cursor_.SkipToEnd();
    }
  });
}

// Reads what the syntax table does not describe: shardings, functions, and parameters of expanded
// ops. Returns false, and reads nothing, if the attribute is none of those.
bool AttributeReader::ReadSpecialValue(std::string_view name) {
  OpAttributes& read = read_.back();
  const bool is_shardy = form_->known() && form_->name.starts_with("sdy.");
  const Expansion expansion = form_->expansion;
  if (name == "sdy.sharding" || (is_shardy && name == "out_shardings")) {
    read.result_shardings = shardings_.ReadList();
  } else if (is_shardy && name == "in_shardings") {
    read.argument_shardings = shardings_.ReadList();
  } else if (is_shardy && (name == "sharding" || name == "out_sharding")) {
    read.result_shardings = {shardings_.Read()};
  } else if (form_->kind == OpKind::kManualComputation && name == "manual_axes") {
    const char* start = cursor_.Here();
    cursor_.Consume("#sdy");
    cursor_.SkipGroup();
    manual_axes_ = {start, cursor_.Here()};
  } else if (form_->kind == OpKind::kCall && (name == kCallee || name == "decomposition")) {
    attributes_.SetInt(kCallee, functions_.IndexOf(cursor_.Symbol()));
  } else if (form_->kind == OpKind::kCustomCall && name == kCalledComputations) {
    Dims called;
    cursor_.List('[', ']', [&] { called.push_back(functions_.IndexOf(cursor_.Symbol())); });
    attributes_.SetInts(kCalledComputations, called);
  } else if (IsIntegerParameter(*form_, name)) {
    attributes_.SetInts(IntsKey(name), ReadIntegers(text_).values);
  } else if ((expansion == Expansion::kComposite && name == "name") ||
             (expansion == Expansion::kEinsum && name == "einsum_config")) {
    attributes_.SetText(TextKey(name), AttributeKind::kString, cursor_.String());
  } else {
    return false;
  }
  return true;
}

// `[1:64:2, 0:32]`
void AttributeReader::ReadSliceBounds() {
  Dims starts;
  Dims limits;
  Dims strides;
  cursor_.List('[', ']', [&] {
    starts.push_back(cursor_.Integer());
    cursor_.Expect(':');
    limits.push_back(cursor_.Integer());
    strides.push_back(cursor_.Consume(':') ? cursor_.Integer() : 1);
  });
  attributes_.SetInts(attr::kStartIndices, starts)
      .SetInts(attr::kLimitIndices, limits)
      .SetInts(attr::kStrides, strides);
}

// `[1] x [0]`
void AttributeReader::ReadDimensionPairs(IntsKey lhs, IntsKey rhs) {
  attributes_.SetInts(lhs, ReadIntegers(text_).values);
  cursor_.Expect('x');
  attributes_.SetInts(rhs, ReadIntegers(text_).values);
}

// `e5m10`
void AttributeReader::ReadFloatFormat() {
  cursor_.Expect('e');
  attributes_.SetInt(attr::kExponentBits, cursor_.Integer());
  cursor_.Expect('m');
  attributes_.SetInt(attr::kMantissaBits, cursor_.Integer());
}

// They name axes of the mesh that the shardings are on, so they are read last.
void AttributeReader::ReadManualAxes() {
  const OpAttributes& read = read_.back();
  for (const Attribute& attribute :
       shardings_.ReadManualAxes(read.argument_shardings, read.result_shardings)) {
    attributes_.Set(attribute);
  }
}

}  // namespace shardc
