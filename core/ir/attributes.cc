#include "core/ir/attributes.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string_view>
#include <utility>
#include <vector>

namespace shardc {

std::string_view Unquoted(std::string_view raw) {
  if (!raw.starts_with('"')) return raw.substr(0, raw.find(" : "));
  size_t end = 1;
  while (end < raw.size() && raw[end] != '"') end += raw[end] == '\\' ? 2 : 1;
  return raw.substr(1, end - 1);
}

Attributes& Attributes::Set(Attribute attribute) {
  if (attribute.kind == AttributeKind::kInts && attribute.ints.empty()) {
    return Remove(AttributeKey(attribute.name));
  }
  const auto place = std::ranges::lower_bound(items_, attribute.name, {}, &Attribute::name);
  if (place != items_.end() && place->name == attribute.name) {
    *place = std::move(attribute);
  } else {
    items_.insert(place, std::move(attribute));
  }
  return *this;
}

Attributes& Attributes::SetInts(IntsKey name, DimSpan values) {
  return Set({.name = name, .ints = Dims(values.begin(), values.end())});
}

Attributes& Attributes::SetText(TextKey name, AttributeKind kind, std::string_view text) {
  return Set({.name = name, .kind = kind, .text = text});
}

Attributes& Attributes::Remove(AttributeKey name) {
  std::erase_if(items_, [&](const Attribute& item) { return item.name == name; });
  return *this;
}

const Attribute* Attributes::Find(AttributeKey name) const {
  const auto found = std::ranges::find(items_, std::string_view(name), &Attribute::name);
  return found == items_.end() ? nullptr : &*found;
}

DimSpan Attributes::Ints(IntsKey name) const {
  const Attribute* found = Find(name);
  return found == nullptr ? DimSpan() : DimSpan(found->ints);
}

Dims Attributes::IntsOr(IntsKey name, int64_t count, int64_t fallback) const {
  const DimSpan values = Ints(name);
  return values.empty() ? Dims(count, fallback) : Dims(values.begin(), values.end());
}

int64_t Attributes::Int(IntsKey name, int64_t fallback) const {
  const DimSpan values = Ints(name);
  return values.empty() ? fallback : values.front();
}

std::string_view Attributes::Text(TextKey name) const {
  const Attribute* found = Find(name);
  return found == nullptr ? std::string_view() : found->text;
}

}  // namespace shardc
