// What an op's shape function sees, and the checks from which it is written.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "core/ir/program.h"

namespace shardc {

// The most that a dimension, a stride or a padding may be, so that a few can be added freely.
inline constexpr int64_t kMaxDimension = int64_t{1} << 48;

// Refuses negative sizes, and those past the bounds that Validate() promises.
absl::Status CheckSizes(const Type& type);

// A set of element classes.
enum class Elements : uint8_t {
  kAny,
  kBits,  // Booleans and integers.
  kInteger,
  kNumber,  // All but booleans.
  kSignedNumber,
  kFloat,
  kInexact,  // Floats and complex numbers.
};

// A part of a message.
struct Piece {
  // NOLINTBEGIN(google-explicit-constructor): so that a message is a plain list of its parts.
  Piece(const char* words) : words(words) {}
  Piece(std::string_view words) : words(words) {}
  Piece(std::integral auto number) : number(static_cast<int64_t>(number)), is_number(true) {}
  Piece(const Type& type) : type(&type) {}
  // NOLINTEND(google-explicit-constructor)

  std::string_view words;
  int64_t number = 0;
  bool is_number = false;
  const Type* type = nullptr;
};

struct RegionType {
  std::vector<Type> arguments;
  std::vector<Type> results;
};

struct OpInfo;
class ShapeCheck;
// Checks an op and calls Gives() for each result, or calls Refuse() and returns false.
using ShapeFunction = bool(ShapeCheck& op);

// The types and attributes of one op. Each check returns whether it holds, having recorded the
// reason if not, so checks chain with &&:
//
//   return op.Takes(1) && op.Dimensions("dimensions", op.rank()) && op.Gives(op.operand());
class ShapeCheck {
 public:
  // `declared` are the result types as written. It may be empty, to have them inferred.
  ShapeCheck(const Program& program, const Attributes& attributes, std::vector<Type> operands,
             std::vector<Type> declared, absl::Span<const RegionId> regions);
  ~ShapeCheck();

  // The declared result types, with any dynamic dimensions that `shape` can tell filled in. `name`
  // is that of the op, for the error.
  absl::StatusOr<std::vector<Type>> Run(ShapeFunction* shape, std::string_view name);

  const Tables& tables() const { return tables_; }
  const Attributes& attributes() const { return attributes_; }
  DimSpan Ints(IntsKey name) const { return attributes_.Ints(name); }
  int64_t Int(IntsKey name, int64_t fallback = 0) const { return attributes_.Int(name, fallback); }
  absl::Span<const Type> operands() const { return operands_; }
  int64_t operand_count() const { return std::ssize(operands_); }
  const Type& operand(int64_t i = 0) const { return operands_[i]; }
  int64_t rank(int64_t i = 0) const { return operands_[i].rank(); }
  absl::Span<const Type> declared() const { return declared_; }
  absl::Span<const RegionType> regions() const { return regions_; }

  // Returns false. The cause continues a sentence that starts with the op's name.
  bool Refuse(std::initializer_list<Piece> cause, std::string_view fix);
  // Both return true.
  bool Gives(const Type& result);
  bool GivesAll(absl::Span<const Type> results);

  // Counts. Takes() and TakesAtLeast() also refuse tokens.
  bool Takes(int64_t operands, int64_t regions = 0);
  bool TakesAtLeast(int64_t operands, int64_t regions = 0);
  bool HasOperands(int64_t count);
  bool HasRegions(int64_t count);
  // The op's one result type is written, and is not a token: see declared().
  bool Declares();

  // Types. A quantized type belongs to every class, and has the element of any other such type.
  bool Is(const Type& type, Elements elements);
  bool HasRank(const Type& type, int64_t rank);
  bool HasRankAtLeast(const Type& type, int64_t rank);
  bool SameElement(const Type& a, const Type& b);
  bool SameShape(const Type& a, const Type& b);
  bool SameType(const Type& a, const Type& b) { return SameElement(a, b) && SameShape(a, b); }
  bool SameTypes(std::string_view what, absl::Span<const Type> found,
                 absl::Span<const Type> wanted);
  bool SameSize(const Type& a, int64_t a_dim, const Type& b, int64_t b_dim);
  // Operands [first, first + count) agree in shape. Gives the most precise one.
  bool CommonShape(int64_t first, int64_t count, Dims& shape);
  bool RegionIs(int64_t index, absl::Span<const Type> arguments, absl::Span<const Type> results);
  // The region combines two tuples of scalars into one, each of which can hold the elements of
  // the matching input. Its result types are then regions()[index].results.
  bool RegionCombines(int64_t index, absl::Span<const Type> inputs);

  // Attributes.
  bool HasEntries(IntsKey name, int64_t count);
  // Absent, or `count` entries in [least, kMaxDimension].
  bool Sizes(IntsKey name, int64_t count, int64_t least);
  bool InRange(std::string_view name, int64_t value, int64_t least, int64_t most);
  bool Dimension(IntsKey name, int64_t rank) { return InRange(name, Int(name), 0, rank - 1); }
  // The entries of all these attributes together are different dimensions below `rank`.
  bool Dimensions(std::initializer_list<IntsKey> names, int64_t rank);
  bool Ascends(IntsKey name);
  // List "" first to allow its absence.
  bool OneOf(TextKey name, std::initializer_list<std::string_view> words);

 private:
  // The fix for a wrong number of operands or regions, which names those that the op takes.
  std::string Give(std::string_view OpInfo::* names, std::string_view what) const;

  std::string_view name_;
  const Tables& tables_;
  const Attributes& attributes_;
  std::vector<Type> operands_;
  std::vector<Type> declared_;
  std::vector<RegionType> regions_;
  std::vector<Type> inferred_;
  std::string cause_;
  std::string fix_;
};

inline bool Agree(int64_t a, int64_t b) { return a == b || a == kDynamic || b == kDynamic; }
// Whether `part` is not known to be longer than `whole`.
inline bool Fits(int64_t part, int64_t whole) { return whole == kDynamic || part <= whole; }

// The 0-d type of each.
std::vector<Type> ScalarsOf(absl::Span<const Type> types);

}  // namespace shardc
