#include "core/ir/op_classes.h"

#include <cstddef>
#include <cstdint>
#include <vector>

#include "core/base/key_table.h"

namespace shardc {

OpClasses::OpClasses(const Program& program) : classes_(program.op_ids().size()) {
  KeyTable known;
  std::vector<int32_t> key;
  for (const OpId id : program.op_ids()) {
    const OpView op = program.op(id);
    const size_t length = 3 + static_cast<size_t>(op.operand_count() + op.result_count());
    if (key.size() < length) key.resize(length);
    int32_t* next = key.data();
    *next++ =
        static_cast<int32_t>(op.regions().size()) * kOpKindCount + static_cast<int>(op.kind());
    *next++ = op.attributes_id().index();
    *next++ = op.operand_count();
    for (const ValueId value : op.operands()) *next++ = program.value(value).type.index();
    for (const ValueId value : op.results()) *next++ = program.value(value).type.index();
    const auto [number, is_new] = known.Insert({key.data(), length});
    classes_[id] = OpClassId(number);
    if (is_new) firsts_.Add(id);
  }
}

}  // namespace shardc
