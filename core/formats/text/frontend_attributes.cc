#include "core/formats/text/frontend_attributes.h"

#include <map>
#include <string>
#include <string_view>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "core/formats/text/cursor.h"

namespace shardc {
namespace {

using Entries = std::map<std::string_view, std::string_view>;

void AddEntries(std::string_view dictionary, Entries& entries) {
  if (dictionary.empty()) return;
  Cursor(dictionary).Dictionary([&](std::string_view name, std::string_view value) {
    entries[name] = value;
  });
}

std::string Spell(const Entries& entries) {
  std::string text;
  for (const auto& [name, value] : entries) {
    const bool bare =
        Cursor(name).Word() == name && (absl::ascii_isalpha(name[0]) || name[0] == '_');
    const std::string_view quote = bare ? "" : "\"";
    absl::StrAppend(&text, text.empty() ? "{" : ", ", quote, name, quote,
                    value.empty() ? "" : " = ", value);
  }
  return text.empty() ? text : text + "}";
}

}  // namespace

std::string_view RawEntry(std::string_view dictionary, std::string_view name) {
  std::string_view found;
  if (!absl::StrContains(dictionary, name)) return found;
  Cursor(dictionary).Dictionary([&](std::string_view key, std::string_view value) {
    if (key == name) found = value;
  });
  return found;
}

std::string WithoutEntries(std::string_view dictionary,
                           absl::FunctionRef<bool(std::string_view name)> drops) {
  Entries entries;
  AddEntries(dictionary, entries);
  std::erase_if(entries, [&](const auto& entry) { return drops(entry.first); });
  return Spell(entries);
}

std::string MergeDictionaries(std::string_view outer, std::string_view inner) {
  Entries entries;
  AddEntries(outer, entries);
  AddEntries(inner, entries);
  return Spell(entries);
}

}  // namespace shardc
