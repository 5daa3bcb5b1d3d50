#include "core/ir/attributes.h"

#include <algorithm>
#include <cstdint>
#include <string_view>
#include <utility>
#include <vector>

namespace shardc {

Attributes& Attributes::Set(Attribute attribute) {
  if (attribute.kind == AttributeKind::kInts && attribute.ints.empty()) {
    return Remove(attribute.name);
  }
  const auto place = std::ranges::lower_bound(items_, attribute.name, {}, &Attribute::name);
  if (place != items_.end() && place->name == attribute.name) {
    *place = std::move(attribute);
  } else {
    items_.insert(place, std::move(attribute));
  }
  return *this;
}

Attributes& Attributes::SetInts(std::string_view name, DimSpan values) {
  return Set({.name = name, .ints = Dims(values.begin(), values.end())});
}

Attributes& Attributes::SetText(std::string_view name, AttributeKind kind, std::string_view text) {
  return Set({.name = name, .kind = kind, .text = text});
}

Attributes& Attributes::Remove(std::string_view name) {
  std::erase_if(items_, [&](const Attribute& item) { return item.name == name; });
  return *this;
}

const Attribute* Attributes::Find(std::string_view name) const {
  const auto found = std::ranges::find(items_, name, &Attribute::name);
  return found == items_.end() ? nullptr : &*found;
}

DimSpan Attributes::Ints(std::string_view name) const {
  const Attribute* found = Find(name);
  return found == nullptr ? DimSpan() : DimSpan(found->ints);
}

Dims Attributes::IntsOr(std::string_view name, int64_t count, int64_t fallback) const {
  const DimSpan values = Ints(name);
  return values.empty() ? Dims(count, fallback) : Dims(values.begin(), values.end());
}

int64_t Attributes::Int(std::string_view name, int64_t fallback) const {
  const DimSpan values = Ints(name);
  return values.empty() ? fallback : values.front();
}

std::string_view Attributes::Text(std::string_view name) const {
  const Attribute* found = Find(name);
  return found == nullptr ? std::string_view() : found->text;
}

}  // namespace shardc
