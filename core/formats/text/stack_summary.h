// What a call stack says of an op's place in the model.
#pragma once

#include <optional>
#include <string_view>

#include "core/base/id.h"
#include "core/formats/text/code_owner.h"
#include "core/ir/tables.h"

namespace shardc {

// Looks only at the frames within the function that JAX traced: all ops share those around it.
class StackSummarizer {
 public:
  // `traced_function` may be empty. `tables` must have all their stacks by now.
  StackSummarizer(Tables& tables, std::string_view traced_function)
      : tables_(tables),
        traced_function_(traced_function),
        frames_(tables.call_stacks().size()),
        summaries_(tables.call_stacks().size()) {}

  // Fills in the classes from `origin.stack`, and the file and line from its innermost frame of
  // the user's own code.
  void Summarize(Origin& origin);

 private:
  struct FrameFacts {
    CodeOwner owner = CodeOwner::kUnknown;
    bool traced = false;          // Whether it is of the traced function.
    std::string_view class_name;  // If it is of a method of the model.
  };
  struct Summary {
    CallStackId best_frame;
    std::string_view classes;
  };

  const FrameFacts& FactsOf(CallStackId frame);
  Summary SummaryOf(CallStackId stack);

  Tables& tables_;
  const std::string_view traced_function_;
  CodeOwners owners_;
  IdVector<CallStackId, std::optional<FrameFacts>> frames_;
  IdVector<CallStackId, std::optional<Summary>> summaries_;
};

}  // namespace shardc
