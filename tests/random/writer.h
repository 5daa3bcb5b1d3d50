// The state of a random program as it is being written.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "absl/functional/function_ref.h"
#include "core/ir/scalar.h"
#include "core/ir/type.h"
#include "tests/random/generator.h"
#include "tests/random/recipe.h"

namespace shardc {

struct Named {
  int rank() const { return type.rank(); }

  std::string name;
  Type type;
};
using NamedList = std::vector<Named>;

std::string TensorText(const Type& type);
std::string ListText(DimSpan values);   // [1, 2]
std::string ArrayText(DimSpan values);  // array<i64: 1, 2>
// A matrix with rows of this length.
std::string MatrixText(DimSpan values, int64_t row);

inline Type ScalarType(ElementType element) { return {.element = element}; }

// Ops are written in generic form. Their types are worked out here, apart from core/ops.
class Writer : public Chooser {
 public:
  // Chooses the meshes.
  Writer(Recipe& recipe, Random* random, Audience audience);

  bool for_judge() const { return audience_ == Audience::kJudge; }
  const std::vector<Mesh>& meshes() const { return meshes_; }

  // Sizes and types. Few dimensions are empty, and many divide by no axis.
  int64_t Size();
  int64_t SmallSize();
  Dims Shape(int64_t rank);
  ElementType NumberElement();
  // `count` different dimensions below `rank`, in any order.
  Dims SomeDims(int64_t rank, int64_t count);

  // Operands. Each is a recent value if one fits, and otherwise a new argument.
  Named Pick(absl::FunctionRef<bool(const Type&)> fits, absl::FunctionRef<Type()> otherwise);
  Named PickNumbers(int64_t least_rank = 0, int64_t most_rank = 4);
  Named PickAny(int64_t least_rank = 0);
  Named PickOf(const Type& type);
  Named Constant(const Type& type, Scalar value);
  Named Constant(const Type& type, double value);

  // `name` is without "stablehlo." unless it has a dialect of its own.
  NamedList Ops(std::string_view name, const NamedList& operands, const std::vector<Type>& results,
                std::string_view attributes = "", const std::vector<std::string>& regions = {});
  Named Op(std::string_view name, const NamedList& operands, const Type& result,
           std::string_view attributes = "", const std::vector<std::string>& regions = {});
  // An op whose result has the type of its last operand.
  Named Op(std::string_view name, const NamedList& operands);
  // The text of a region. Its arguments can be picked only within it.
  std::string Region(const std::vector<Type>& arguments,
                     absl::FunctionRef<NamedList(const NamedList&)> body);
  // Adds a function, whose body may use only its arguments, and gives its name.
  std::string Function(const std::vector<Type>& arguments,
                       absl::FunctionRef<NamedList(const NamedList&)> body);

  // Lets later ops pick the value, perhaps through a sharding constraint.
  void Offer(Named value);
  // What has been offered in the innermost region and not picked since.
  NamedList Unused() const;

  // Manual regions, over whole axes of the first mesh, which are given by index.
  Dims FreeAxes() const;
  // The axes over which devices are sure to run the current region together.
  const Dims& CollectiveAxes() const { return scopes_.back().together; }
  void LetDevicesDiverge() { scopes_.back().together.clear(); }
  // `finish` takes a result and the manual axes that will not split it, and makes it the same
  // along them.
  NamedList Manual(const Dims& axes, absl::FunctionRef<void()> body,
                   absl::FunctionRef<Named(const Named&, const Dims&)> finish);
  int64_t depth() const { return std::ssize(scopes_) - 1; }

  // The module, which returns all that is unused.
  std::string Finish();

 private:
  struct Offered {
    Named value;
    bool used = false;
  };
  struct Scope {
    std::string text;
    std::vector<Offered> offered;
    Dims manual;    // With those of the regions around it.
    Dims together;  // See CollectiveAxes().
    // Main and manual regions use no outer values, and gain arguments as they need them.
    bool isolated = false;
    Dims own_manual;
    NamedList arguments;
    NamedList operands;
    std::vector<std::string> shardings;  // For each argument. Those of main may be empty.
  };
  // Where a sharding stands decides what it may hold.
  struct ShardingUse {
    bool boundary = false;
    std::vector<Dims> leading;  // The manual axes of each dimension, for a manual region's port.
    Dims unreduced;
    bool port = false;
  };

  Named NewArgument(int64_t scope, const Type& type);
  std::string NewName();
  std::string ShardingText(const Type& type, const Dims& taken, const ShardingUse& use);
  // Spreads some of `axes` over the dimensions of `type`, which it scales up. Gives the rest.
  Dims SpreadManualAxes(const Dims& axes, Type& type, ShardingUse& use);
  std::string MeshText(const Mesh& mesh) const;
  std::string AxesText(int mesh, AxisSpan axes) const;
  std::string WholeAxesText(const Dims& axes) const;

  Audience audience_;
  std::vector<Mesh> meshes_;
  std::vector<Scope> scopes_;
  std::string functions_;
  int64_t names_ = 0;
};

// Writes one op, or a few that belong together, and offers their results.
using OpWriter = void(Writer& w);

// moves.cc
OpWriter WriteUnary, WriteBinary, WriteSelect, WriteConvert, WriteSource, WriteBroadcast,
    WriteTranspose, WriteReshape, WriteSlice, WritePad, WriteReverse, WriteConcatenate, WriteRoll,
    WriteDynamicSlice, WriteDynamicUpdate, WriteGather, WriteScatter;
// sums.cc
OpWriter WriteDot, WriteRaggedDot, WriteConvolution, WriteReduce, WriteArgmax, WriteReduceWindow,
    WriteCumulative, WriteSelectAndScatter, WriteSort, WriteTopK, WriteRoutine;
// chains.cc
OpWriter WriteShifts, WriteFolded;
// patterns.cc
OpWriter WriteSortedEnd, WriteLongTopK, WritePoolGradient, WriteBatchedRaggedDot;

// Shared by those, and by the writers of control flow.
struct Reduction {
  std::string region;
  Scalar identity;
};
Reduction ReductionOf(Writer& w, Combiner combiner, ElementType element);
Combiner SomeCombiner(Writer& w, ElementType element);
Named Compare(Writer& w, std::string_view direction, const Named& a, const Named& b);
Named Slice(Writer& w, const Named& x, DimSpan starts, DimSpan limits, DimSpan strides);
Named SliceAlong(Writer& w, const Named& x, int64_t dim, int64_t start, int64_t limit);
Named Pad(Writer& w, const Named& x, const Named& fill, DimSpan low, DimSpan high,
          DimSpan interior);
Named Concatenate(Writer& w, const NamedList& parts, int64_t dim);
Named Broadcast(Writer& w, const Named& x, DimSpan shape, DimSpan dims);
// Indices that mostly follow from their positions. Component i is for a dimension of rows[i].
Named KnownIndices(Writer& w, Dims shape, int64_t vector_dim, DimSpan rows);
// A value of `type` that is made from `value`.
Named Coerce(Writer& w, Named value, const Type& type);

}  // namespace shardc
