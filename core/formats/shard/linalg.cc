// The ops of linalg. Each becomes an OpKind::kLinalgGeneric, whose rule comes from its maps.
#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "absl/strings/str_split.h"
#include "core/formats/shard/written_op.h"
#include "core/ir/attribute_keys.h"

namespace shardc::shard {
namespace {

using enum OpKind;

constexpr size_t kMostLoops = 64;

// For each operand and each of its dimensions, a loop, or -1 for the index 0.
using Maps = std::vector<Dims>;

struct Nest {
  int64_t loop_count = 0;
  Maps maps;
  Dims reductions;
};

// `affine_map<(i, j) -> (j, 0)>`
void ReadMap(const WrittenOp& op, Nest& nest) {
  Cursor& cursor = op.cursor;
  cursor.Within(cursor.Resolve(cursor.SkipUntil(",")), [&] {
    std::vector<std::string_view> loops;
    cursor.Expect("affine_map");
    cursor.Expect('<');
    cursor.List('(', ')', [&] { loops.push_back(cursor.Word()); });
    if (loops.size() > kMostLoops) op.Decline("has too many loops", "merge some of them");
    cursor.Expect("->");
    Dims& map = nest.maps.emplace_back();
    cursor.List('(', ')', [&] {
      const std::string_view index = cursor.Word();
      const auto loop = std::ranges::find(loops, index);
      if ((loop == loops.end() && index != "0") || (cursor.Peek() != ',' && cursor.Peek() != ')')) {
        op.Decline("computes an index", "index each dimension by one loop, or by 0");
      }
      map.push_back(loop == loops.end() ? -1 : loop - loops.begin());
    });
    cursor.Expect('>');
    nest.loop_count = std::ssize(loops);
  });
}

// Replaces the nest's maps, if the op gives any.
void ReadMaps(const WrittenOp& op, Nest& nest) {
  op.cursor.Within(op.Text("indexing_maps"), [&] {
    nest.maps.clear();
    op.cursor.List('[', ']', [&] { ReadMap(op, nest); });
  });
}

// The loops that do not index the last operand.
Dims LoopsNotInResult(const Nest& nest) {
  Dims loops;
  for (int64_t loop = 0; loop < nest.loop_count && !nest.maps.empty(); ++loop) {
    if (std::ranges::count(nest.maps.back(), loop) == 0) loops.push_back(loop);
  }
  return loops;
}

// Every operand is indexed as the last is, or is a scalar.
Nest PointwiseNest(const WrittenOp& op) {
  Nest nest = {.loop_count = op.b.type(op.operands.back()).rank()};
  for (const ValueId operand : op.operands)
    nest.maps.push_back(DimRange(0, op.b.type(operand).rank()));
  return nest;
}

ValueList AddGeneric(WrittenOp& op, const Nest& nest, RegionId body) {
  Dims indexing;
  std::vector<TypeId> results;
  if (!body.valid()) op.Refuse("has no region", "give it one that ends in linalg.yield");
  for (size_t i = 0; i < op.operands.size() && op.ok(); ++i) {
    if (nest.maps.size() != op.operands.size() ||
        std::ssize(nest.maps[i]) != op.b.type(op.operands[i]).rank()) {
      op.Refuse("has operands whose ranks do not fit its indexing",
                "give each operand one index for each dimension");
      break;
    }
    indexing.insert(indexing.end(), nest.maps[i].begin(), nest.maps[i].end());
    if (static_cast<int>(i) >= op.input_count)
      results.push_back(op.b.program().value(op.operands[i]).type);
  }
  if (!op.ok()) return {};
  const AttributesId attributes =
      op.tables().Intern(Attributes()
                             .SetInt(attr::kInputCount, op.input_count)
                             .SetInt(attr::kLoopCount, nest.loop_count)
                             .SetInts(attr::kReductionLoops, nest.reductions)
                             .SetInts(attr::kIndexing, indexing));
  ValueList values;
  for (const ValueId value : op.b.AddOp({.kind = kLinalgGeneric,
                                         .operands = op.operands,
                                         .result_types = op.types.empty() ? results : op.types,
                                         .attributes = attributes,
                                         .regions = {&body, 1}})) {
    values.push_back(value);
  }
  return values;
}

// A region with an argument for each operand, which yields what `compute` makes of them.
RegionId MakeBody(WrittenOp& op, absl::FunctionRef<ValueId(Builder&, ValueList)> compute) {
  Program& program = op.b.program();
  const RegionId body = program.AddRegion();
  ValueList arguments;
  for (const ValueId operand : op.operands) {
    arguments.push_back(
        program.AddArgument(body, op.tables().Intern(program.type(operand).WithDims({}))));
  }
  Builder inside(program, body, op.cursor.LocationOf(op.name.data()));
  const ValueId result = compute(inside, arguments);
  program.region(body).results = {result};
  return body;
}

// Named ops first give their inputs the result's element type.
ValueList ConvertedInputs(Builder& b, ValueList arguments) {
  const ElementType element = b.type(arguments.back()).element;
  arguments.pop_back();
  for (ValueId& argument : arguments) argument = b.Convert(argument, element);
  return arguments;
}

bool HasInputs(const WrittenOp& op, int count) {
  if (op.Text("cast").find("unsigned") != std::string_view::npos) {
    return op.Decline("converts its inputs as unsigned numbers", "convert them before it");
  }
  return (op.input_count == count && std::ssize(op.operands) == count + 1) ||
         op.Refuse("has the wrong number of operands",
                   count == 1 ? "give it one in `ins` and one in `outs`"
                              : "give it two in `ins` and one in `outs`");
}

ValueList ReadGeneric(WrittenOp& op) {
  Nest nest;
  ReadMaps(op, nest);
  int64_t loop = 0;
  op.cursor.Within(op.Text("iterator_types"), [&] {
    op.cursor.List('[', ']', [&] {
      if (op.cursor.SkipUntil(",").find("reduction") != std::string_view::npos)
        nest.reductions.push_back(loop);
      ++loop;
    });
  });
  if (loop != nest.loop_count)
    op.Refuse("has other loops in its maps than in `iterator_types`", "give each loop a type");
  return AddGeneric(op, nest, op.body);
}

// The maps of the named products, with a digit for each loop.
struct Product {
  std::string_view name;
  std::string_view maps;
};
constexpr auto kProducts = std::to_array<Product>({
    {"linalg.batch_matmul", "013 032 012"},
    {"linalg.batch_matmul_transpose_a", "031 032 012"},
    {"linalg.batch_matmul_transpose_b", "013 023 012"},
    {"linalg.batch_matvec", "012 02 01"},
    {"linalg.batch_reduce_matmul", "013 032 12"},
    {"linalg.batch_vecmat", "02 021 01"},
    {"linalg.contract", ""},
    {"linalg.dot", "0 0 "},
    {"linalg.matmul", "02 21 01"},
    {"linalg.matmul_transpose_a", "20 21 01"},
    {"linalg.matmul_transpose_b", "02 12 01"},
    {"linalg.matvec", "01 1 0"},
    {"linalg.vecmat", "1 10 0"},
});

ValueList ReadProduct(WrittenOp& op) {
  if (!HasInputs(op, 2)) return {};
  Nest nest;
  for (const std::string_view digits :
       absl::StrSplit(std::ranges::find(kProducts, op.name, &Product::name)->maps, ' ')) {
    Dims& map = nest.maps.emplace_back();
    for (const char digit : digits) {
      map.push_back(digit - '0');
      nest.loop_count = std::max(nest.loop_count, map.back() + 1);
    }
  }
  ReadMaps(op, nest);
  nest.reductions = LoopsNotInResult(nest);
  return AddGeneric(
      op, nest, MakeBody(op, [](Builder& b, ValueList arguments) {
        const Type& scalar = b.type(arguments[2]);
        return b.Add(kAdd, {arguments[2], b.Add(kMultiply, ConvertedInputs(b, arguments), scalar)},
                     scalar);
      }));
}

template <OpKind Kind, int Arity>
ValueList ReadPointwise(WrittenOp& op) {
  if (!HasInputs(op, Arity)) return {};
  return AddGeneric(op, PointwiseNest(op), MakeBody(op, [](Builder& b, ValueList arguments) {
                      return b.Add(Kind, ConvertedInputs(b, arguments), b.type(arguments.back()));
                    }));
}

// The dimensions of a tensor of this rank that are not listed.
Dims AllBut(int64_t rank, DimSpan listed) {
  Dims dims;
  for (int64_t d = 0; d < rank; ++d) {
    if (std::ranges::count(listed, d) == 0) dims.push_back(d);
  }
  return dims;
}

// Also fill, broadcast and transpose, which differ in how they index their input.
ValueList ReadCopy(WrittenOp& op) {
  if (!HasInputs(op, 1)) return {};
  Nest nest = PointwiseNest(op);
  if (op.Has("dimensions")) nest.maps[0] = AllBut(nest.loop_count, op.Ints("dimensions"));
  if (op.Has("permutation")) nest.maps[1] = op.Ints("permutation");
  return AddGeneric(op, nest, MakeBody(op, [](Builder& b, ValueList arguments) {
                      return ConvertedInputs(b, arguments)[0];
                    }));
}

// The region of a map or a reduce, which may be just the name of an op: `{ arith.addf }`.
RegionId BodyOrPayload(WrittenOp& op, bool accumulates) {
  for (const auto& [name, text] : op.fields) {
    const Translator translate = FindPointwiseOp(name);
    if (translate == nullptr) continue;
    return MakeBody(op, [&](Builder& b, ValueList arguments) {
      WrittenOp payload = {.cursor = op.cursor,
                           .b = b,
                           .name = name,
                           .operands = arguments,
                           .types = {b.program().value(arguments.back()).type}};
      if (!accumulates) payload.operands.pop_back();
      if (accumulates) std::ranges::rotate(payload.operands, payload.operands.end() - 1);
      const ValueList results = translate(payload);
      return results.empty() ? arguments.back() : results[0];
    });
  }
  return op.body;
}

ValueList ReadMapOp(WrittenOp& op) {
  const RegionId body = BodyOrPayload(op, /*accumulates=*/false);
  // Before version 22, the region has no argument for the output.
  if (body.valid() && op.b.program().region(body).arguments.size() + 1 == op.operands.size()) {
    op.b.program().AddArgument(body,
                               op.tables().Intern(op.b.type(op.operands.back()).WithDims({})));
  }
  return AddGeneric(op, PointwiseNest(op), body);
}

ValueList ReadReduce(WrittenOp& op) {
  Nest nest = {.loop_count = op.type(0).rank(), .reductions = op.Ints("dimensions")};
  nest.maps.assign(op.input_count, DimRange(0, nest.loop_count));
  nest.maps.resize(op.operands.size(), AllBut(nest.loop_count, nest.reductions));
  return AddGeneric(op, nest, BodyOrPayload(op, /*accumulates=*/true));
}

constexpr auto kOps = std::to_array<NamedTranslator>({
    {"linalg.abs", ReadPointwise<kAbs, 1>},
    {"linalg.add", ReadPointwise<kAdd, 2>},
    {"linalg.broadcast", ReadCopy},
    {"linalg.ceil", ReadPointwise<kCeil, 1>},
    {"linalg.copy", ReadCopy},
    {"linalg.div", ReadPointwise<kDivide, 2>},
    {"linalg.erf", ReadPointwise<kErf, 1>},
    {"linalg.exp", ReadPointwise<kExponential, 1>},
    {"linalg.fill", ReadCopy},
    {"linalg.floor", ReadPointwise<kFloor, 1>},
    {"linalg.generic", ReadGeneric},
    {"linalg.log", ReadPointwise<kLog, 1>},
    {"linalg.map", ReadMapOp},
    {"linalg.max", ReadPointwise<kMaximum, 2>},
    {"linalg.min", ReadPointwise<kMinimum, 2>},
    {"linalg.mul", ReadPointwise<kMultiply, 2>},
    {"linalg.negf", ReadPointwise<kNegate, 1>},
    {"linalg.powf", ReadPointwise<kPower, 2>},
    {"linalg.reduce", ReadReduce},
    {"linalg.round", ReadPointwise<kRoundNearestAfz, 1>},
    {"linalg.rsqrt", ReadPointwise<kRsqrt, 1>},
    {"linalg.sqrt", ReadPointwise<kSqrt, 1>},
    {"linalg.sub", ReadPointwise<kSubtract, 2>},
    {"linalg.tanh", ReadPointwise<kTanh, 1>},
    {"linalg.transpose", ReadCopy},
});

}  // namespace

Translator FindLinalgOp(std::string_view name) {
  return std::ranges::count(kProducts, name, &Product::name) > 0 ? ReadProduct : FindIn(kOps, name);
}

}  // namespace shardc::shard
