#include "core/api/report_data.h"

#include <cmath>
#include <string>
#include <string_view>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "core/api/diagnostics.h"
#include "google/protobuf/descriptor.h"
#include "google/protobuf/io/strtod.h"
#include "google/protobuf/json/json.h"
#include "google/protobuf/message.h"
#include "google/protobuf/wrappers.pb.h"

namespace shardc::api {
namespace {

using google::protobuf::FieldDescriptor;
using google::protobuf::Message;
using google::protobuf::Reflection;

// Protobuf escapes < and > too.
std::string Quoted(std::string_view text) {
  google::protobuf::StringValue value;
  value.set_value(ValidUtf8(text));
  std::string json;
  return google::protobuf::json::MessageToJsonString(value, &json).ok() ? json : "null";
}

std::string Real(double number) {
  return std::isfinite(number) ? google::protobuf::io::SimpleDtoa(number) : "null";
}

// Messages as a JSON list that holds each distinct value once, which suits the repeated layers of a
// model. An array in it refers to earlier entries by their indices: [0, ITEM...] is a list, and
// [NAMES, VALUE...] is an object. Entry 0 is null. unpack() in core/report/plan.js undoes it.
class Pool {
 public:
  static constexpr int kNull = 0;

  Pool() { Add("null"); }

  int AddText(std::string_view text) {
    const auto [found, is_new] = texts_.try_emplace(text);
    if (is_new) found->second = Add(Quoted(text));
    return found->second;
  }
  int AddBool(bool holds) { return Add(holds ? "true" : "false"); }
  int AddObject(const std::vector<std::string_view>& names, const std::vector<int>& values) {
    return AddArray(AddNames(names), values);
  }

  // A field that is absent is null.
  int AddMessage(const Message& message) {
    const google::protobuf::Descriptor& type = *message.GetDescriptor();
    std::vector<int> values;
    for (int i = 0; i < type.field_count(); ++i) values.push_back(AddField(message, type.field(i)));
    const auto [names, is_new] = names_.try_emplace(type.full_name());
    if (is_new) {
      std::vector<std::string_view> fields;
      for (int i = 0; i < type.field_count(); ++i) fields.push_back(type.field(i)->name());
      names->second = AddNames(fields);
    }
    return AddArray(names->second, values);
  }

  std::string Json() const { return absl::StrCat("[", entries_, "]"); }

 private:
  static constexpr int kSingular = -1;

  int AddField(const Message& message, const FieldDescriptor* field) {
    const Reflection& reflection = *message.GetReflection();
    if (field->has_presence() && !reflection.HasField(message, field)) return kNull;
    if (!field->is_repeated()) return AddValue(message, field, kSingular);
    std::vector<int> items(reflection.FieldSize(message, field));
    for (int i = 0; i < std::ssize(items); ++i) items[i] = AddValue(message, field, i);
    return AddArray(kNull, items);
  }

  int AddValue(const Message& message, const FieldDescriptor* field, int index) {
    const Reflection& reflection = *message.GetReflection();
    const auto get = [&](auto singular, auto repeated) {
      return index == kSingular ? (reflection.*singular)(message, field)
                                : (reflection.*repeated)(message, field, index);
    };
    switch (field->cpp_type()) {
      case FieldDescriptor::CPPTYPE_MESSAGE:
        return AddMessage(index == kSingular
                              ? reflection.GetMessage(message, field)
                              : reflection.GetRepeatedMessage(message, field, index));
      case FieldDescriptor::CPPTYPE_STRING:
        return AddText(get(&Reflection::GetString, &Reflection::GetRepeatedString));
      case FieldDescriptor::CPPTYPE_ENUM:
        return AddText(get(&Reflection::GetEnum, &Reflection::GetRepeatedEnum)->name());
      case FieldDescriptor::CPPTYPE_BOOL:
        return AddBool(get(&Reflection::GetBool, &Reflection::GetRepeatedBool));
      case FieldDescriptor::CPPTYPE_INT32:
        return Add(absl::StrCat(get(&Reflection::GetInt32, &Reflection::GetRepeatedInt32)));
      case FieldDescriptor::CPPTYPE_INT64:
        return Add(absl::StrCat(get(&Reflection::GetInt64, &Reflection::GetRepeatedInt64)));
      case FieldDescriptor::CPPTYPE_DOUBLE:
        return Add(Real(get(&Reflection::GetDouble, &Reflection::GetRepeatedDouble)));
      default:
        return kNull;  // A plan has no other types.
    }
  }

  int AddNames(const std::vector<std::string_view>& names) {
    std::vector<int> items;
    for (const std::string_view name : names) items.push_back(AddText(name));
    return AddArray(kNull, items);
  }

  int AddArray(int head, const std::vector<int>& items) {
    return Add(absl::StrCat("[", head, items.empty() ? "" : ",", absl::StrJoin(items, ","), "]"));
  }

  int Add(std::string_view entry) {
    const auto [found, is_new] = indices_.try_emplace(entry, indices_.size());
    if (is_new) absl::StrAppend(&entries_, entries_.empty() ? "" : ",", entry);
    return found->second;
  }

  std::string entries_;
  absl::flat_hash_map<std::string, int> indices_;
  absl::flat_hash_map<std::string, int> texts_;  // Before they are quoted, which is slow.
  absl::flat_hash_map<std::string, int> names_;  // The entry with the field names of each type.
};

}  // namespace

std::string ReportData(std::string_view title, bool assumed, const v1::CompileResponse& plan,
                       const v1::Explanation* explanation) {
  Pool pool;
  const int explained = explanation == nullptr ? Pool::kNull : pool.AddMessage(*explanation);
  pool.AddObject({"file", "assumed", "plan", "explanation"},
                 {pool.AddText(title), pool.AddBool(assumed), pool.AddMessage(plan), explained});
  return pool.Json();
}

}  // namespace shardc::api
