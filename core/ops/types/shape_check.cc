#include "core/ops/types/shape_check.h"

#include <algorithm>
#include <array>
#include <cstdint>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "core/base/arithmetic.h"
#include "core/base/diagnostic.h"
#include "core/base/status_macros.h"
#include "core/ops/table.h"

namespace shardc {
namespace {

constexpr int64_t kMaxBytes = int64_t{1} << 62;

bool Belongs(ElementClass element, Elements elements) {
  using enum ElementClass;
  const bool integer = element == kSigned || element == kUnsigned;
  const bool inexact = element == kFloat || element == kComplex;
  switch (elements) {
    case Elements::kBits:
      return integer || element == kBool;
    case Elements::kInteger:
      return integer;
    case Elements::kNumber:
      return integer || inexact;
    case Elements::kSignedNumber:
      return element == kSigned || inexact;
    case Elements::kFloat:
      return element == kFloat;
    case Elements::kInexact:
      return inexact;
    case Elements::kAny:
      break;
  }
  return element != kToken;
}

bool ElementsAgree(const Type& a, const Type& b) {
  if (a.quantization.empty() != b.quantization.empty()) return false;
  return a.element == b.element || !a.quantization.empty();
}

bool ShapesAgree(const Type& a, const Type& b) { return std::ranges::equal(a.dims, b.dims, Agree); }

bool TypesAgree(const Type& a, const Type& b) { return ElementsAgree(a, b) && ShapesAgree(a, b); }

// Takes shapes that agree.
void Refine(Dims& shape, const Dims& other) {
  for (size_t d = 0; d < shape.size(); ++d) shape[d] = std::max(shape[d], other[d]);
}

bool CanHold(const Type& wide, const Type& narrow) {
  if (ElementsAgree(wide, narrow)) return true;
  const ElementClass a = ClassOf(wide.element);
  const ElementClass b = ClassOf(narrow.element);
  return (a == b || (Belongs(a, Elements::kInteger) && Belongs(b, Elements::kInteger))) &&
         BitWidth(wide.element) >= BitWidth(narrow.element);
}

std::vector<Type> TypesOf(const Program& program, ValueSpan values) {
  std::vector<Type> types;
  types.reserve(values.size());
  for (const ValueId value : values) types.push_back(program.type(value));
  return types;
}

}  // namespace

absl::Status CheckSizes(const Type& type) {
  int64_t bytes = std::max(BitWidth(type.element) / 8, 1);
  for (const int64_t size : type.dims) {
    if (size < 0 && size != kDynamic) {
      return InvalidInput("INVALID_TYPE", absl::StrCat(FormatType(type), " has a negative size"),
                          "give sizes of 0 or more");
    }
    bytes =
        SaturatingMultiply(bytes, size > kMaxDimension ? kSaturated : std::max<int64_t>(size, 1));
  }
  if (type.IsToken() && type.rank() > 0) {
    return InvalidInput("INVALID_TYPE", "a token has dimensions", "remove them");
  }
  if (bytes <= kMaxBytes) return absl::OkStatus();
  return OverLimit("TENSOR_TOO_LARGE", absl::StrCat(FormatType(type), " is too large"),
                   "keep each dimension within 2^48 and each tensor within 2^62 bytes");
}

std::vector<Type> ScalarsOf(absl::Span<const Type> types) {
  std::vector<Type> scalars;
  for (const Type& type : types) scalars.push_back(type.WithDims({}));
  return scalars;
}

ShapeCheck::ShapeCheck(const Program& program, const Attributes& attributes,
                       std::vector<Type> operands, std::vector<Type> declared,
                       absl::Span<const RegionId> regions)
    : tables_(program.tables()),
      attributes_(attributes),
      operands_(std::move(operands)),
      declared_(std::move(declared)) {
  for (const RegionId id : regions) {
    const Region& region = program.region(id);
    regions_.push_back({TypesOf(program, region.arguments), TypesOf(program, region.results)});
  }
}

ShapeCheck::~ShapeCheck() = default;

absl::StatusOr<std::vector<Type>> ShapeCheck::Run(ShapeFunction* shape, std::string_view name) {
  name_ = name;
  if (!shape(*this) || (!declared_.empty() && !SameTypes("result", declared_, inferred_))) {
    return InvalidInput("ILL_TYPED", absl::StrCat("`", name, "` ", cause_), fix_);
  }
  if (declared_.empty()) declared_ = inferred_;
  for (size_t i = 0; i < declared_.size(); ++i) {
    Refine(declared_[i].dims, inferred_[i].dims);
    RETURN_IF_ERROR(CheckSizes(declared_[i]));
  }
  return std::move(declared_);
}

bool ShapeCheck::Refuse(std::initializer_list<Piece> cause, std::string_view fix) {
  for (const Piece& piece : cause) {
    if (piece.type != nullptr) cause_ += FormatType(*piece.type);
    if (piece.is_number) absl::StrAppend(&cause_, piece.number);
    cause_ += piece.words;
  }
  fix_ = fix;
  return false;
}

std::string ShapeCheck::Give(std::string_view OpInfo::* names, std::string_view what) const {
  const std::optional<OpKind> kind = OpKindNamed(name_);
  if (!kind.has_value()) return "give it that many";
  const std::string_view list = Info(*kind).*names;
  return list.empty() ? "remove them" : absl::StrCat("give its ", what, " as (", list, ")");
}

bool ShapeCheck::Gives(const Type& result) {
  inferred_.push_back(result);
  return true;
}

bool ShapeCheck::GivesAll(absl::Span<const Type> results) {
  for (const Type& result : results) Gives(result);
  return true;
}

bool ShapeCheck::Takes(int64_t operands, int64_t regions) {
  return HasOperands(operands) && TakesAtLeast(operands, regions);
}

bool ShapeCheck::TakesAtLeast(int64_t operands, int64_t regions) {
  if (operand_count() < operands) {
    return Refuse({"has ", operand_count(), " operands but takes at least ", operands},
                  Give(&OpInfo::operands, "operands"));
  }
  for (const Type& type : operands_) {
    if (!Is(type, Elements::kAny)) return false;
  }
  return HasRegions(regions);
}

bool ShapeCheck::HasOperands(int64_t count) {
  return operand_count() == count ||
         Refuse({"has ", operand_count(), " operands but takes ", count},
                Give(&OpInfo::operands, "operands"));
}

bool ShapeCheck::HasRegions(int64_t count) {
  return std::ssize(regions_) == count ||
         Refuse({"has ", regions_.size(), " regions but takes ", count},
                Give(&OpInfo::regions, "regions"));
}

bool ShapeCheck::Declares() {
  if (declared_.size() == 1) return Is(declared_[0], Elements::kAny);
  return Refuse({"has ", declared_.size(), " result types, and its one result cannot be inferred"},
                "give the result's type");
}

bool ShapeCheck::Is(const Type& type, Elements elements) {
  // In the order of Elements.
  static constexpr auto kNames =
      std::to_array<std::string_view>({"a tensor", "booleans or integers", "integers", "numbers",
                                       "signed numbers", "floats", "floats or complex numbers"});
  return !type.quantization.empty() || Belongs(ClassOf(type.element), elements) ||
         Refuse({"has ", type, " where it needs ", kNames[static_cast<int>(elements)]},
                "convert the value, or use another op");
}

bool ShapeCheck::HasRank(const Type& type, int64_t rank) {
  return type.rank() == rank ||
         Refuse({"has ", type, " where it needs rank ", rank}, "reshape the value");
}

bool ShapeCheck::HasRankAtLeast(const Type& type, int64_t rank) {
  return type.rank() >= rank ||
         Refuse({"has ", type, " where it needs a rank of at least ", rank}, "reshape the value");
}

bool ShapeCheck::SameElement(const Type& a, const Type& b) {
  return ElementsAgree(a, b) ||
         Refuse({"needs one element type but has ", a, " and ", b}, "convert one of them");
}

bool ShapeCheck::SameShape(const Type& a, const Type& b) {
  return ShapesAgree(a, b) ||
         Refuse({"needs one shape but has ", a, " and ", b}, "broadcast or reshape one of them");
}

bool ShapeCheck::SameTypes(std::string_view what, absl::Span<const Type> found,
                           absl::Span<const Type> wanted) {
  if (found.size() != wanted.size()) {
    return Refuse({"has ", found.size(), " ", what, "s but should have ", wanted.size()},
                  "give it that many");
  }
  for (size_t i = 0; i < found.size(); ++i) {
    if (!TypesAgree(found[i], wanted[i])) {
      return Refuse({"has ", found[i], " as ", what, " ", i, ", which should be ", wanted[i]},
                    "correct the type, or what it follows from");
    }
  }
  return true;
}

bool ShapeCheck::SameSize(const Type& a, int64_t a_dim, const Type& b, int64_t b_dim) {
  return Agree(a.dims[a_dim], b.dims[b_dim]) ||
         Refuse({"pairs dimension ", a_dim, " of ", a, " with dimension ", b_dim, " of ", b,
                 ", whose sizes differ"},
                "pair dimensions of one size");
}

bool ShapeCheck::CommonShape(int64_t first, int64_t count, Dims& shape) {
  Type common = operand(first);
  for (const Type& type : operands().subspan(first, count)) {
    if (!SameShape(common, type)) return false;
    Refine(common.dims, type.dims);
  }
  shape = common.dims;
  return true;
}

bool ShapeCheck::RegionIs(int64_t index, absl::Span<const Type> arguments,
                          absl::Span<const Type> results) {
  const std::string name = regions_.size() == 1 ? "region" : absl::StrCat("region ", index);
  return SameTypes(name + " argument", regions_[index].arguments, arguments) &&
         SameTypes(name + " result", regions_[index].results, results);
}

bool ShapeCheck::RegionCombines(int64_t index, absl::Span<const Type> inputs) {
  const std::vector<Type>& given = regions_[index].results;
  std::vector<Type> results = ScalarsOf(inputs);
  for (size_t i = 0; i < std::min(results.size(), given.size()); ++i) {
    if (CanHold(given[i], results[i])) results[i] = given[i].WithDims({});
  }
  std::vector<Type> arguments = results;
  for (const Type& result : results) arguments.push_back(result);
  return RegionIs(index, arguments, results);
}

bool ShapeCheck::HasEntries(IntsKey name, int64_t count) {
  return std::ssize(Ints(name)) == count ||
         Refuse({"has ", Ints(name).size(), " entries in `", name, "` but needs ", count},
                "give it that many");
}

bool ShapeCheck::Sizes(IntsKey name, int64_t count, int64_t least) {
  for (const int64_t value : Ints(name)) {
    if (!InRange(name, value, least, kMaxDimension)) return false;
  }
  return Ints(name).empty() || HasEntries(name, count);
}

bool ShapeCheck::InRange(std::string_view name, int64_t value, int64_t least, int64_t most) {
  if (value >= least && value <= most) return true;
  return Refuse({"has ", value, " in `", name, "`, which is out of range"},
                least > most ? "no value fits these operands, so change them"
                             : absl::StrCat("use a value from ", least, " to ", most));
}

bool ShapeCheck::Dimensions(std::initializer_list<IntsKey> names, int64_t rank) {
  std::vector<char> seen(std::max<int64_t>(rank, 0));
  for (const IntsKey name : names) {
    for (const int64_t dim : Ints(name)) {
      if (!InRange(name, dim, 0, rank - 1)) return false;
      if (std::exchange(seen[dim], 1) == 0) continue;
      const std::string where = absl::StrJoin(names, "`, `");
      return Refuse({"lists dimension ", dim, " twice in `", std::string_view(where), "`"},
                    "list it once");
    }
  }
  return true;
}

bool ShapeCheck::Ascends(IntsKey name) {
  return std::ranges::is_sorted(Ints(name)) || Refuse({"has `", name, "` out of order"}, "sort it");
}

bool ShapeCheck::OneOf(TextKey name, std::initializer_list<std::string_view> words) {
  const std::string_view word = attributes_.Text(name);
  if (std::ranges::find(words, word) != words.end()) return true;
  const std::string fix = absl::StrCat(
      "use one of ",
      absl::StrJoin(words.begin() + (words.begin()->empty() ? 1 : 0), words.end(), ", "));
  if (word.empty()) return Refuse({"has no `", name, "`"}, fix);
  return Refuse({"has `", word.substr(0, 40), "` as `", name, "`"}, fix);
}

}  // namespace shardc
