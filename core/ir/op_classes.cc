#include "core/ir/op_classes.h"

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "core/base/arithmetic.h"
#include "core/base/key_table.h"

namespace shardc {

namespace {

// All that tells the class of an op with one result, no regions and at most two operands, as nine
// in ten are. Such a key is quick to make and to compare.
struct ShortKey {
  uint64_t op = ~uint64_t{0};
  uint64_t operands = 0;
  int32_t result = 0;

  friend bool operator==(const ShortKey&, const ShortKey&) = default;
};

ShortKey ShortKeyOf(const Program& program, const OpView& op) {
  const auto type = [&](int i) {
    return i < op.operand_count() ? program.type_id(op.operand(i)).index() : -1;
  };
  return {Packed(static_cast<int32_t>(op.kind()), op.attributes_id().index()),
          Packed(type(0), type(1)), program.type_id(op.result()).index()};
}

class Classifier {
 public:
  explicit Classifier(const Program& program)
      : program_(program),
        recent_(std::bit_ceil(std::clamp<size_t>(program.op_ids().size() / 2, 1, kMostRecent))) {}

  int32_t ClassOf(const OpView& op) {
    if (op.result_count() != 1 || op.operand_count() > 2 || !op.regions().empty())
      return LookUp(op);
    const ShortKey key = ShortKeyOf(program_, op);
    const uint64_t hash = key.op * 0x9E3779B97F4A7C15 + key.operands * 0xD6E8FEB86659FD93 +
                          key.result * 0xBF58476D1CE4E5B9;
    Recent& recent = recent_[hash >> 48 & (recent_.size() - 1)];
    if (recent.key != key) recent = {key, LookUp(op)};
    return recent.number;
  }

 private:
  // The last short key with this hash.
  struct Recent {
    ShortKey key;
    int32_t number = 0;
  };
  static constexpr size_t kMostRecent = 2048;

  int32_t LookUp(const OpView& op) {
    key_.resize(4 + static_cast<size_t>(op.operand_count() + op.result_count()));
    int32_t* next = key_.data();
    *next++ = static_cast<int32_t>(op.kind());
    *next++ = op.attributes_id().index();
    *next++ = static_cast<int32_t>(op.regions().size());
    *next++ = op.operand_count();
    for (const ValueId value : op.operands()) *next++ = program_.type_id(value).index();
    for (const ValueId value : op.results()) *next++ = program_.type_id(value).index();
    return known_.Insert(key_).number;
  }

  const Program& program_;
  std::vector<Recent> recent_;
  KeyTable known_;
  std::vector<int32_t> key_;
};

}  // namespace

OpClasses::OpClasses(const Program& program) : classes_(program.op_ids().size()) {
  Classifier classifier(program);
  for (const OpId id : program.op_ids()) {
    classes_[id] = OpClassId(classifier.ClassOf(program.op(id)));
    if (classes_[id].index() == firsts_.size()) firsts_.Add(id);
  }
}

}  // namespace shardc
