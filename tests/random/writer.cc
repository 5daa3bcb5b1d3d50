#include "tests/random/writer.h"

#include <algorithm>
#include <cstdint>
#include <numeric>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "core/ir/literal.h"
#include "core/ops/eval/element.h"

namespace shardc {
namespace {

constexpr int64_t kMostDevices = 24;
constexpr int64_t kMostPicked = 400;  // Elements of a value that another op may grow.

std::string Listed(const NamedList& values, absl::FunctionRef<std::string(const Named&)> text) {
  std::string joined;
  for (const Named& value : values)
    absl::StrAppend(&joined, joined.empty() ? "" : ", ", text(value));
  return joined;
}
std::string Names(const NamedList& values) {
  return Listed(values, [](const Named& value) { return value.name; });
}
std::string Types(const NamedList& values) {
  return Listed(values, [](const Named& value) { return TensorText(value.type); });
}
std::string Declarations(const NamedList& values) {
  return Listed(values, [](const Named& v) { return v.name + ": " + TensorText(v.type); });
}
std::string Returning(std::string_view op, const NamedList& values) {
  return absl::StrCat(op, " ", Names(values), values.empty() ? "" : " : ", Types(values), "\n");
}

bool IsNumber(const Type& type) {
  return type.element != ElementType::kI1 && ClassOf(type.element) != ElementClass::kComplex;
}

}  // namespace

std::string TensorText(const Type& type) { return absl::StrCat("tensor<", FormatType(type), ">"); }

std::string ListText(DimSpan values) { return absl::StrCat("[", absl::StrJoin(values, ", "), "]"); }

std::string ArrayText(DimSpan values) {
  return absl::StrCat("array<i64", values.empty() ? "" : ": ", absl::StrJoin(values, ", "), ">");
}

std::string MatrixText(DimSpan values, int64_t row) {
  const Type type{.element = ElementType::kI64, .dims = {std::ssize(values) / row, row}};
  std::vector<Scalar> elements;
  for (const int64_t value : values) elements.push_back(Scalar::Integer(value));
  return absl::StrCat("dense<", ListLiteral(elements, type), "> : ", TensorText(type));
}

Writer::Writer(Recipe& recipe, Random* random, Audience audience)
    : Chooser(recipe, random), audience_(audience), scopes_(1) {
  scopes_[0].isolated = true;
  Mesh mesh{.name = "mesh"};
  const int64_t axis_count = From({1, 2, 2, 2, 3, 3});
  for (const char* name : {"x", "y", "z"}) {
    const int64_t size = From({2, 2, 2, 4, 4, 3, 3, 6, 1, 8});
    if (std::ssize(mesh.axes) == axis_count) continue;
    const int64_t most = for_judge() ? kMostDevices / 2 : kMostDevices;
    if (mesh.DeviceCount() * size <= most) mesh.axes.push_back({name, size});
  }
  if (for_judge() && mesh.DeviceCount() == 1) mesh.axes[0].size = 2;
  meshes_ = {mesh};
  if (OneIn(10) && !for_judge()) {
    Mesh& other = meshes_.emplace_back(Mesh{.name = "other"});
    for (const MeshAxis& axis : mesh.axes)
      other.axes.insert(other.axes.begin(), {axis.name + "2", axis.size});
  }
  for (Mesh& each : meshes_) {
    if (!OneIn(12) || for_judge()) continue;
    each.device_ids.resize(each.DeviceCount());
    std::iota(each.device_ids.begin(), each.device_ids.end(), 0);
    Shuffle(each.device_ids);
    if (absl::c_is_sorted(each.device_ids)) each.device_ids.clear();
  }
}

int64_t Writer::Size() {
  const int64_t size = From({4, 2, 3, 1, 5, 6, 7, 8, 12, 4, 6, 8, 9, 12, 16, 8});
  return OneIn(60) ? 0 : size;
}

int64_t Writer::SmallSize() {
  const int64_t size = From({2, 1, 3, 4, 2, 4, 5, 6});
  return OneIn(80) ? 0 : size;
}

Dims Writer::Shape(int64_t rank) {
  Type type;
  for (int64_t d = 0; d < rank; ++d) {
    const int64_t size = rank > 3 ? SmallSize() : Size();
    type.dims.push_back(type.ElementCount() * size > kMostPicked ? 2 : size);
  }
  return type.dims;
}

ElementType Writer::NumberElement() {
  using enum ElementType;
  const ElementType element =
      From({kF32, kI32, kF32, kF32, kF32, kI32, kF32, kF32, kF64, kBF16, kI8, kU32});
  return for_judge() && element == kBF16 ? kF32 : element;
}

Dims Writer::SomeDims(int64_t rank, int64_t count) {
  Dims dims(rank);
  std::iota(dims.begin(), dims.end(), 0);
  Shuffle(dims);
  dims.resize(count);
  return dims;
}

Named Writer::Pick(absl::FunctionRef<bool(const Type&)> fits, absl::FunctionRef<Type()> otherwise) {
  std::vector<Offered*> candidates;
  int64_t scope = depth();
  for (;; --scope) {
    std::vector<Offered>& offered = scopes_[scope].offered;
    for (auto each = offered.rbegin(); each != offered.rend(); ++each) {
      if (fits(each->value.type)) candidates.push_back(&*each);
    }
    if (scopes_[scope].isolated) break;
  }
  const int64_t age = From({0, 0, 0, 0, 1, 1, 2, 3});
  if (age >= std::ssize(candidates)) return NewArgument(scope, otherwise());
  candidates[age]->used = true;
  return candidates[age]->value;
}

Named Writer::PickNumbers(int64_t least_rank, int64_t most_rank) {
  return Pick(
      [&](const Type& type) {
        return IsNumber(type) && type.rank() >= least_rank && type.rank() <= most_rank &&
               type.ElementCount() <= kMostPicked;
      },
      [&] {
        const int64_t rank =
            std::clamp<int64_t>(From({1, 2, 2, 2, 3, 3, 0}), least_rank, most_rank);
        return Type{.element = NumberElement(), .dims = Shape(rank)};
      });
}

Named Writer::PickAny(int64_t least_rank) {
  return Pick(
      [&](const Type& type) {
        return type.rank() >= least_rank && type.rank() <= 4 && type.ElementCount() <= kMostPicked;
      },
      [&] { return Type{.element = NumberElement(), .dims = Shape(Between(1, 3))}; });
}

Named Writer::PickOf(const Type& type) {
  return Pick([&](const Type& other) { return other == type; }, [&] { return type; });
}

Named Writer::NewArgument(int64_t scope, const Type& type) {
  const Named argument{NewName(), type};
  std::string sharding;
  if (scope == 0) {
    if (!OneIn(6)) sharding = ShardingText(type, {}, {.boundary = true});
  } else {
    Type outer_type = type;
    ShardingUse use{.port = true};
    SpreadManualAxes(scopes_[scope].own_manual, outer_type, use);
    sharding = ShardingText(type, scopes_[scope].manual, use);
    int64_t outer = scope - 1;
    while (!scopes_[outer].isolated) --outer;
    std::vector<Offered>& offered = scopes_[outer].offered;
    const auto found =
        absl::c_find_if(offered, [&](const Offered& o) { return o.value.type == outer_type; });
    const Named operand = found != offered.end() ? found->value : NewArgument(outer, outer_type);
    scopes_[scope].operands.push_back(operand);
  }
  scopes_[scope].arguments.push_back(argument);
  scopes_[scope].shardings.push_back(sharding);
  scopes_[scope].offered.insert(scopes_[scope].offered.begin(), {argument, true});
  return argument;
}

Named Writer::Constant(const Type& type, Scalar value) {
  return Op(
      "constant", {}, type,
      absl::StrCat("value = dense<", ScalarLiteral(value, type.element), "> : ", TensorText(type)));
}

Named Writer::Constant(const Type& type, double value) {
  return Constant(type, Convert(Scalar::Real(value), ElementType::kF64, type.element));
}

std::string Writer::NewName() { return absl::StrCat("%v", names_++); }

NamedList Writer::Ops(std::string_view name, const NamedList& operands,
                      const std::vector<Type>& types, std::string_view attributes,
                      const std::vector<std::string>& regions) {
  NamedList results;
  for (const Type& type : types) results.push_back({NewName(), type});
  std::string& text = scopes_.back().text;
  absl::StrAppend(&text, std::string(2 * scopes_.size() + 2, ' '), Names(results), " = \"",
                  name.find('.') == std::string_view::npos ? "stablehlo." : "", name, "\"(",
                  Names(operands), ")");
  if (!regions.empty()) absl::StrAppend(&text, " (", absl::StrJoin(regions, ", "), ")");
  if (!attributes.empty()) absl::StrAppend(&text, " {", attributes, "}");
  absl::StrAppend(&text, " : (", Types(operands), ") -> (", Types(results), ")\n");
  return results;
}

Named Writer::Op(std::string_view name, const NamedList& operands, const Type& result,
                 std::string_view attributes, const std::vector<std::string>& regions) {
  return Ops(name, operands, {result}, attributes, regions)[0];
}

Named Writer::Op(std::string_view name, const NamedList& operands) {
  return Op(name, operands, operands.back().type);
}

std::string Writer::Region(const std::vector<Type>& types,
                           absl::FunctionRef<NamedList(const NamedList&)> body) {
  Scope scope{.manual = scopes_.back().manual, .together = scopes_.back().together};
  NamedList arguments;
  for (const Type& type : types) {
    scope.offered.push_back({arguments.emplace_back(Named{NewName(), type}), true});
  }
  scopes_.push_back(std::move(scope));
  const NamedList results = body(arguments);
  const std::string indent(2 * scopes_.size(), ' ');
  const std::string text = std::move(scopes_.back().text);
  scopes_.pop_back();
  const std::string head =
      types.empty() ? "" : absl::StrCat(" ^bb0(", Declarations(arguments), "):");
  return absl::StrCat("{", head, "\n", text, indent, "  ", Returning("stablehlo.return", results),
                      indent, "}");
}

void Writer::Offer(Named value) {
  if (OneIn(3)) {
    const std::string sharding = ShardingText(value.type, scopes_.back().manual, {});
    const bool reshard = OneIn(8) && !absl::StrContains(sharding, '?');
    value = Op(reshard ? "sdy.reshard" : "sdy.sharding_constraint", {value}, value.type,
               absl::StrCat("sharding = #sdy.sharding", sharding));
  }
  scopes_.back().offered.push_back({std::move(value)});
}

NamedList Writer::Unused() const {
  NamedList unused;
  for (const Offered& offered : scopes_.back().offered) {
    if (!offered.used) unused.push_back(offered.value);
  }
  return unused;
}

Dims Writer::FreeAxes() const {
  Dims axes;
  for (int64_t axis = 0; axis < std::ssize(meshes_[0].axes); ++axis) {
    if (!absl::c_linear_search(scopes_.back().manual, axis)) axes.push_back(axis);
  }
  return axes;
}

Dims Writer::SpreadManualAxes(const Dims& axes, Type& type, ShardingUse& use) {
  Dims rest;
  use.leading.resize(type.rank());
  for (const int64_t axis : axes) {
    const int64_t dim = Below(type.rank() + 1);
    if (dim == type.rank() || type.dims[dim] == 0) {
      rest.push_back(axis);
      continue;
    }
    use.leading[dim].push_back(axis);
    type.dims[dim] *= meshes_[0].axes[axis].size;
  }
  return rest;
}

NamedList Writer::Manual(const Dims& axes, absl::FunctionRef<void()> body,
                         absl::FunctionRef<Named(const Named&, const Dims&)> finish) {
  Scope entered{.manual = scopes_.back().manual,
                .together = scopes_.back().together,
                .isolated = true,
                .own_manual = axes};
  entered.manual.insert(entered.manual.end(), axes.begin(), axes.end());
  entered.together.insert(entered.together.end(), axes.begin(), axes.end());
  scopes_.push_back(std::move(entered));
  body();
  NamedList locals = Unused();
  if (locals.empty()) locals = {PickAny()};
  std::vector<Type> types;
  std::vector<std::string> out_shardings;
  for (Named& local : locals) {
    ShardingUse use{.port = true};
    Dims rest = SpreadManualAxes(axes, types.emplace_back(local.type), use);
    absl::c_sort(rest);
    if (OneIn(4) && !for_judge() && IsNumber(local.type)) std::swap(use.unreduced, rest);
    local = finish(local, rest);
    out_shardings.push_back(ShardingText(local.type, scopes_.back().manual, use));
  }
  const std::string indent(2 * scopes_.size(), ' ');
  const Scope scope = std::move(scopes_.back());
  scopes_.pop_back();
  Dims sorted = axes;
  absl::c_sort(sorted);
  const std::string head =
      scope.arguments.empty() ? "" : absl::StrCat(" ^bb0(", Declarations(scope.arguments), "):");
  return Ops(
      "sdy.manual_computation", scope.operands, types,
      absl::StrCat("in_shardings = #sdy.sharding_per_value<[", absl::StrJoin(scope.shardings, ", "),
                   "]>, out_shardings = #sdy.sharding_per_value<[",
                   absl::StrJoin(out_shardings, ", "), "]>, manual_axes = #sdy<manual_axes{",
                   WholeAxesText(sorted), "}>"),
      {absl::StrCat("{", head, "\n", scope.text, indent, "  ", Returning("sdy.return", locals),
                    indent, "}")});
}

// For a port, `type` is the local one.
std::string Writer::ShardingText(const Type& type, const Dims& taken, const ShardingUse& use) {
  const int mesh = static_cast<int>(Below(taken.empty() ? std::ssize(meshes_) : 1));
  const bool even = for_judge() && (use.boundary || use.port);
  std::vector<AxisList> dims(type.rank());
  AxisList unreduced;
  const int64_t axis_count = std::ssize(meshes_[mesh].axes);
  for (const int64_t index : SomeDims(axis_count, axis_count)) {
    const AxisRef axis = WholeAxis(meshes_, mesh, static_cast<int>(index));
    if (absl::c_linear_search(use.unreduced, index)) unreduced.push_back(axis);
    if (absl::c_linear_search(taken, index)) continue;
    AxisList parts = {axis};
    if (OneIn(6) && axis.size > 3 && !even) {
      const int32_t major = axis.size % 3 == 0 && OneIn(2) ? 3 : 2;
      parts = {axis.Major(major), axis.Minor(major)};
      Shuffle(parts);
    } else if (OneIn(14) && IsNumber(type) && !for_judge() && !use.port) {
      unreduced.push_back(axis);
      continue;
    }
    for (const AxisRef part : parts) {
      const int64_t dim = Below(type.rank() + 1) - 1;
      if (dim < 0 || (for_judge() && type.dims[dim] == 0)) continue;
      if (!even || type.dims[dim] % (GroupSize(dims[dim]) * part.size) == 0) {
        if (part.size == 1) dims[dim].push_back(part);
        Append(dims[dim], part);
      }
    }
  }
  std::vector<std::string> texts;
  for (int d = 0; d < type.rank(); ++d) {
    std::vector<std::string> entries = {use.port ? WholeAxesText(use.leading[d]) : "",
                                        AxesText(mesh, dims[d]), OneIn(8) && !even ? "?" : ""};
    std::erase(entries, "");
    texts.push_back(absl::StrCat("{", absl::StrJoin(entries, ", "), "}"));
  }
  absl::c_sort(unreduced);
  return absl::StrCat(
      "<@", meshes_[mesh].name, ", [", absl::StrJoin(texts, ", "), "]",
      unreduced.empty() ? "" : absl::StrCat(", unreduced={", AxesText(mesh, unreduced), "}"), ">");
}

std::string Writer::AxesText(int mesh, AxisSpan axes) const {
  std::string text;
  for (const AxisRef axis : axes) {
    const MeshAxis& whole = meshes_[mesh].axes[axis.axis];
    absl::StrAppend(&text, text.empty() ? "\"" : ", \"", whole.name, "\"");
    if (axis.size != whole.size) absl::StrAppend(&text, ":(", axis.pre_size, ")", axis.size);
  }
  return text;
}

std::string Writer::WholeAxesText(const Dims& axes) const {
  AxisList list;
  for (const int64_t axis : axes) list.push_back(WholeAxis(meshes_, 0, static_cast<int>(axis)));
  return AxesText(0, list);
}

std::string Writer::MeshText(const Mesh& mesh) const {
  std::string axes;
  for (const MeshAxis& axis : mesh.axes) {
    absl::StrAppend(&axes, axes.empty() ? "\"" : ", \"", axis.name, "\"=", axis.size);
  }
  return absl::StrCat("  sdy.mesh @", mesh.name, " = <[", axes, "]",
                      mesh.device_ids.empty() ? "" : ", device_ids=" + ListText(mesh.device_ids),
                      ">\n");
}

std::string Writer::Function(const std::vector<Type>& types,
                             absl::FunctionRef<NamedList(const NamedList&)> body) {
  const std::string name = "@" + NewName().substr(1);
  const std::string region = Region(types, [&](const NamedList& arguments) {
    const NamedList results = body(arguments);
    absl::StrAppend(&functions_, "  func.func private ", name, "(", Declarations(arguments),
                    ") -> (", Types(results), ") {");
    return results;
  });
  absl::StrAppend(&functions_, region.substr(region.find('\n')), "\n");
  return name;
}

std::string Writer::Finish() {
  const auto annotated = [](const Type& type, const std::string& sharding) {
    return TensorText(type) +
           (sharding.empty() ? "" : " {sdy.sharding = #sdy.sharding" + sharding + "}");
  };
  NamedList results = Unused();
  if (results.empty()) results = {PickAny()};
  std::vector<std::string> result_texts;
  for (const Named& result : results) {
    result_texts.push_back(
        annotated(result.type, OneIn(2) ? ShardingText(result.type, {}, {.boundary = true}) : ""));
  }
  const Scope& main = scopes_[0];
  std::vector<std::string> argument_texts;
  for (size_t i = 0; i < main.arguments.size(); ++i) {
    argument_texts.push_back(main.arguments[i].name + ": " +
                             annotated(main.arguments[i].type, main.shardings[i]));
  }
  std::string text =
      absl::StrCat("module @random attributes {mhlo.num_partitions = ", DeviceCount(meshes_),
                   " : i32, mhlo.num_replicas = 1 : i32} {\n");
  for (const Mesh& mesh : meshes_) text += MeshText(mesh);
  return absl::StrCat(text, functions_, "  func.func public @main(",
                      absl::StrJoin(argument_texts, ", "), ") -> (",
                      absl::StrJoin(result_texts, ", "), ") {\n", main.text, "    ",
                      Returning("return", results), "  }\n}\n");
}

}  // namespace shardc
