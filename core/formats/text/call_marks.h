// What the inliner leaves of a call, so that the export can write it again.
#pragma once

#include <cstdint>
#include <string_view>

#include "core/ir/program.h"

namespace shardc {

// Those of a composite's attributes that the export keeps. An OpKind::kCall has them as raw text.
inline constexpr TextKey kCompositeName("name");
inline constexpr TextKey kCompositeVersion("version");
inline constexpr TextKey kCompositeAttributes("composite_attributes");

// Marks `program` while calls are inlined into it: each op with kCallAttributes, and each composite
// in Program::composites().
class CallMarks {
 public:
  explicit CallMarks(Program& program) : program_(program) {}

  // What the calls around an op amount to.
  struct Scope {
    std::string_view attributes;  // Their frontend attributes, merged.
    int64_t number = 0;           // See kCallNumber. 0 if they need none.
    int32_t composites = 0;       // How many of them are composites.
  };
  // A call whose body is being inlined.
  struct OpenCall {
    Scope outer;
    int64_t unfit_ops = 0;
  };

  OpenCall Enter(const Attributes& call);
  // `copies` has what the values of the call's own program have become.
  void Leave(const OpenCall& open, const OpView& call, const IdVector<ValueId, ValueId>& copies);

  // Takes each op that is added to the program, after those inside it.
  void Mark(OpId id) {
    if (!scope_.attributes.empty() || scope_.composites > 0) MarkInCall(id);
  }

 private:
  void MarkInCall(OpId id);

  Program& program_;
  Scope scope_;
  int64_t numbered_calls_ = 0;
  int64_t unfit_ops_ = 0;  // So far, of those that no exported composite can hold.
};

}  // namespace shardc
