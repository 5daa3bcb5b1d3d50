#include "core/formats/attribute_names.h"

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "core/base/select.h"
#include "core/ir/attribute_keys.h"
#include "core/ops/attribute_syntax.h"
#include "core/ops/table.h"

namespace shardc {
namespace {

using enum AttributeForm;

bool IsList(AttributeForm form) {
  return form == kArray || form == kPerDimension || form == kBoolArray || form == kPairs ||
         form == kGroups || form == kEnumList;
}

// A name without the endings that people shorten or leave out, and without JSON's own case.
std::string Stem(std::string_view name) {
  const std::string stem =
      absl::StrReplaceAll(absl::AsciiStrToLower(name), {{"_", ""},
                                                        {attr::kDimensions, ""},
                                                        {attr::kDimension, ""},
                                                        {"dims", ""},
                                                        {"dim", ""},
                                                        {"ing", ""}});
  return stem.empty() ? "dim" : stem;
}

const TypedAttribute* NearKey(std::string_view name, absl::Span<const TypedAttribute> keys) {
  std::vector<std::string> stems;
  for (const TypedAttribute& key : keys) {
    const bool has_keyword = key.syntax != nullptr && key.syntax->name == key.name;
    if (has_keyword && key.syntax->keyword == name) return &key;
    stems.push_back(Stem(key.name));
  }
  const std::vector<std::string_view> views(stems.begin(), stems.end());
  const std::optional<size_t> near = Misspelt(Stem(name), views);
  return near.has_value() ? &keys[*near] : nullptr;
}

// Whether stages would read the value. Others check words and literals themselves.
bool HasRightKind(const Attribute& attribute, const AttributeSyntax& syntax) {
  const AttributeForm form = syntax.form;
  return attribute.kind == AttributeKind::kInts || form == kEnum || form == kEnumList ||
         form == kString || form == kLiteral || form == kChannel;
}

absl::Status Unknown(OpKind kind, std::string_view name, std::string_view fix) {
  return InvalidInput("UNKNOWN_ATTRIBUTE",
                      absl::StrCat("`", Info(kind).name, "` has no attribute `", name, "`"), fix);
}

}  // namespace

std::vector<TypedAttribute> TypedAttributesOf(OpKind kind) {
  std::vector<TypedAttribute> keys;
  for (const AttributeSyntax& syntax : Info(kind).attributes) {
    const auto add = [&](std::string_view name, bool list) {
      keys.push_back({name, &syntax, list});
    };
    if (syntax.form == kFields) {
      for (const IntsKey name : syntax.fields) add(name, name != attr::kIndexVectorDim);
    } else if (syntax.form == kLayouts) {
      for (const ConvolutionLayout& layout : kConvolutionLayouts) {
        for (const IntsKey name : layout.names) add(name, false);
        add(layout.spatial, true);
      }
    } else if (syntax.form == kChannel) {
      for (const IntsKey name : {attr::kChannelId, attr::kChannelType}) add(name, false);
    } else {
      add(syntax.name, IsList(syntax.form));
      if (syntax.form == kGroups) add(attr::kReplicaGroupSize, false);
    }
    if (syntax.name == attr::kFeatureIndex) keys.push_back({attr::kEpsilon});
  }
  if (kind == OpKind::kLinalgGeneric) {
    keys.insert(keys.end(), {{.name = attr::kIndexing, .list = true},
                             {.name = attr::kInputCount},
                             {.name = attr::kLoopCount},
                             {.name = attr::kReductionLoops, .list = true}});
  }
  return keys;
}

absl::Status CheckAttributeNames(OpKind kind, absl::Span<const Attribute> given, const Place& place,
                                 Context& context) {
  if (given.empty()) return absl::OkStatus();
  const std::vector<TypedAttribute> keys = TypedAttributesOf(kind);
  const auto is_given = [&](const TypedAttribute& key) {
    return absl::c_any_of(given, [&](const Attribute& a) { return a.name == key.name; });
  };
  std::vector<std::string_view> lacking;  // Of required attributes, of which no part is given.
  for (const TypedAttribute& key : keys) {
    const auto given_part = [&](const TypedAttribute& k) {
      return k.syntax == key.syntax && is_given(k);
    };
    if (key.syntax != nullptr && key.syntax->absent.required && absl::c_none_of(keys, given_part)) {
      lacking.push_back(key.name);
    }
  }
  for (const Attribute& attribute : given) {
    const auto key =
        absl::c_find_if(keys, [&](const TypedAttribute& k) { return k.name == attribute.name; });
    if (key != keys.end()) {
      if (key->syntax == nullptr || HasRightKind(attribute, *key->syntax)) continue;
      return InvalidInput(
          "INVALID_ATTRIBUTE",
          absl::StrCat("the attribute `", attribute.name, "` is not a list of integers"),
          "give its value in `ints`");
    }
    if (attribute.name.starts_with("shardc.")) continue;
    const TypedAttribute* near = NearKey(attribute.name, keys);
    if (near != nullptr && !is_given(*near)) {
      return Unknown(kind, attribute.name, absl::StrCat("write `", near->name, "`"));
    }
    // A raw attribute is for the export, unless it seems to stand for dimensions that are missing.
    const bool for_export = attribute.kind == AttributeKind::kRaw &&
                            (lacking.empty() || !absl::StrContains(attribute.name, "dim"));
    if (for_export || Info(kind).Has(Trait::kOpaque)) continue;
    if (!lacking.empty()) {
      return Unknown(kind, attribute.name,
                     absl::StrCat(lacking.size() == 1 ? "give `" : "give those that it needs of `",
                                  absl::StrJoin(lacking, "`, `"), "`"));
    }
    context.Warn({.code = "ATTRIBUTE_IGNORED",
                  .cause = absl::StrCat("`", Info(kind).name, "` has no attribute `",
                                        attribute.name, "`, so it is ignored"),
                  .fix = "remove it, or give it as `raw` to pass it on to the export",
                  .place = place});
  }
  return absl::OkStatus();
}

}  // namespace shardc
