// The constant parameters of an op.
#pragma once

#include <cstdint>
#include <string_view>
#include <utility>
#include <vector>

#include "core/ir/sharding.h"

namespace shardc {

enum class AttributeKind : uint8_t {
  kInts,     // `ints`. A single integer, a boolean and a unit attribute (as 1) have one entry.
  kWord,     // `text` is an enum's case, such as "LT".
  kString,   // `text` is a string, with its escapes decoded.
  kLiteral,  // `text` is what stands inside dense<...>, not decoded. It has the result's type.
  kRaw,      // `text` is an MLIR attribute as written, which no stage looks into.
};

// The name of an attribute, with the kind of value that it holds. No string converts to one, so a
// misspelt name, or text asked for as integers, does not compile. See attribute_keys.h.
struct AttributeKey : std::string_view {
  constexpr AttributeKey() = default;
  explicit constexpr AttributeKey(std::string_view name) : std::string_view(name) {}
};
struct IntsKey : AttributeKey {  // For AttributeKind::kInts.
  constexpr IntsKey() = default;
  explicit constexpr IntsKey(std::string_view name) : AttributeKey(name) {}
};
struct TextKey : AttributeKey {  // For all other kinds.
  constexpr TextKey() = default;
  explicit constexpr TextKey(std::string_view name) : AttributeKey(name) {}
};

// The `text` of a raw attribute without its quotes if it is a string, and else without its type.
std::string_view Unquoted(std::string_view raw);

struct Attribute {
  std::string_view name;
  AttributeKind kind = AttributeKind::kInts;
  Dims ints;
  std::string_view text;

  friend bool operator==(const Attribute&, const Attribute&) = default;
  template <typename H>
  friend H AbslHashValue(H hash, const Attribute& a) {
    // A literal can be 100 MB long, so only its ends are hashed.
    constexpr size_t kEnd = 512;
    return H::combine(std::move(hash), a.name, a.ints, a.text.size(), a.text.substr(0, kEnd),
                      a.text.substr(a.text.size() > kEnd ? a.text.size() - kEnd : a.text.size()));
  }
};

// A set of attributes, sorted by name. An empty list of integers is the same as no attribute.
// It does not own its text: Tables::Intern() makes a copy that does.
class Attributes {
 public:
  // Each replaces an attribute of the same name.
  Attributes& Set(Attribute attribute);
  Attributes& SetInts(IntsKey name, DimSpan values);
  Attributes& SetInt(IntsKey name, int64_t value) { return SetInts(name, {value}); }
  Attributes& SetText(TextKey name, AttributeKind kind, std::string_view text);
  Attributes& Remove(AttributeKey name);

  const Attribute* Find(AttributeKey name) const;
  bool Has(AttributeKey name) const { return Find(name) != nullptr; }
  // Empty if absent.
  DimSpan Ints(IntsKey name) const;
  // `count` copies of `fallback` if absent.
  Dims IntsOr(IntsKey name, int64_t count, int64_t fallback) const;
  int64_t Int(IntsKey name, int64_t fallback = 0) const;
  bool Flag(IntsKey name) const { return Int(name) != 0; }
  // Empty if absent.
  std::string_view Text(TextKey name) const;

  auto begin() const { return items_.begin(); }
  auto end() const { return items_.end(); }
  bool empty() const { return items_.empty(); }
  void clear() { items_.clear(); }

  friend bool operator==(const Attributes&, const Attributes&) = default;
  template <typename H>
  friend H AbslHashValue(H hash, const Attributes& a) {
    return H::combine(std::move(hash), a.items_);
  }

 private:
  std::vector<Attribute> items_;
};

}  // namespace shardc
