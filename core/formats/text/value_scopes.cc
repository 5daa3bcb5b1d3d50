#include "core/formats/text/value_scopes.h"

#include <charconv>
#include <cstddef>
#include <cstdint>
#include <string_view>
#include <system_error>

#include "absl/strings/str_cat.h"
#include "core/base/diagnostic.h"

namespace shardc {
namespace {

// One short name of a tuple can stand for many values.
constexpr size_t kMostOperands = 1 << 24;

}  // namespace

void ValueScopes::InScope(bool isolated, absl::FunctionRef<void()> read) {
  const size_t definition_count = definitions_.size();
  const size_t item_count = item_starts_.size();
  const int32_t outer_first_visible = first_visible_;
  if (isolated) first_visible_ = static_cast<int32_t>(definition_count);
  read();
  first_visible_ = outer_first_visible;
  for (; definitions_.size() > definition_count; definitions_.pop_back())
    latest_[definitions_.back().slot] = definitions_.back().hidden;
  item_starts_.resize(item_count);
  values_.resize(item_starts_.back());
}

[[gnu::always_inline]] inline ValueScopes::Definition* ValueScopes::Add(const ValueName& name) {
  int32_t& latest = latest_[name.slot];
  if (latest >= first_visible_) FailAsRedefined(name);
  if (!cursor_.ok()) return nullptr;
  definitions_.push_back({.where = name.text.data(), .slot = name.slot, .hidden = latest});
  latest = static_cast<int32_t>(definitions_.size() - 1);
  return &definitions_.back();
}

void ValueScopes::FailAsRedefined(const ValueName& name) {
  if (!cursor_.ok()) return;
  const int32_t line = cursor_.LocationOf(definitions_[latest_[name.slot]].where).line;
  cursor_.Fail(name.text.data(),
               InvalidInput("REDEFINED_VALUE",
                            absl::StrCat(Quoted(name.text), " is already defined on line ", line),
                            "give it another name"));
}

void ValueScopes::Define(std::string_view name, ValueSpan values,
                         absl::Span<const int> item_sizes) {
  Definition* const definition = cursor_.ok() ? Add(TakeName(name)) : nullptr;
  if (definition == nullptr) return;
  if (values.size() == 1 && item_sizes.size() == 1) {
    definition->value = values[0];
    return;
  }
  definition->first_item = static_cast<int32_t>(item_starts_.size() - 1);
  definition->item_count = static_cast<int32_t>(item_sizes.size());
  for (const int size : item_sizes) item_starts_.push_back(item_starts_.back() + size);
  for (const ValueId value : values) values_.push_back(value);
}

void ValueScopes::Define(const ValueName& name, IdRange<ValueId> values) {
  if (values.size() != 1) {
    Define(name.text, ValueList(values.begin(), values.end()),
           absl::InlinedVector<int, 4>(values.size(), 1));
  } else if (Definition* const definition = Add(name)) {
    definition->value = values[0];
  }
}

ValueSpan ValueScopes::Item(const Definition& definition, int64_t index) const {
  if (definition.value.valid()) return {&definition.value, 1};
  const int32_t* const start = &item_starts_[definition.first_item + index];
  return {values_.data() + start[0], static_cast<size_t>(start[1] - start[0])};
}

ValueId ValueScopes::TakeUse(std::string_view& text) {
  if (!text.starts_with('%')) return {};
  const int32_t latest = latest_[latest_.Take(text)];
  if (latest < first_visible_) return {};
  const Definition& definition = definitions_[latest];
  int32_t index = 0;
  if (text.starts_with('#')) {
    const auto [after, error] = std::from_chars(text.data() + 1, text.data() + text.size(), index);
    if (error != std::errc() || index < 0) return {};
    text.remove_prefix(after - text.data());
  }
  if (index >= definition.item_count) return {};
  const ValueSpan item = Item(definition, index);
  return item.size() == 1 ? item[0] : ValueId();
}

void ValueScopes::ReadUse(ValueList& values) {
  const std::string_view name = cursor_.Name('%');
  const int64_t index = cursor_.Consume('#') ? cursor_.Integer() : 0;
  if (!cursor_.ok()) return;
  const auto fail = [&](std::string_view cause, std::string_view fix) {
    cursor_.Fail(name.data(),
                 InvalidInput("UNDEFINED_VALUE", absl::StrCat(Quoted(name), cause), fix));
  };
  const int32_t latest = latest_[latest_.Find(name)];
  if (latest < 0) {
    fail(" is not defined", "define it before this use, in this region or one around it");
  } else if (latest < first_visible_) {
    fail(" is defined outside a region that is closed to outer values", "pass it as an operand");
  } else if (const Definition& definition = definitions_[latest];
             index < 0 || index >= definition.item_count) {
    fail(absl::StrCat(" has no result #", index),
         absl::StrCat("use a number from 0 to ", definition.item_count - 1));
  } else if (values.size() > kMostOperands) {
    cursor_.Expected("fewer operands");
  } else {
    for (const ValueId value : Item(definition, index)) values.push_back(value);
  }
}

void ValueScopes::ReadUses(ValueList& values) {
  while (cursor_.Peek() == '%') {
    ReadUse(values);
    if (!cursor_.Consume(',')) return;
  }
}

}  // namespace shardc
