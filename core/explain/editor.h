// Changes to the annotations of a program, put into words.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "absl/types/span.h"
#include "core/explain/plan_facts.h"
#include "core/explain/sites.h"

namespace shardc::explain {

// Gives some tensors one annotation.
struct AnnotationEdit {
  // One for each family of constraints. Or else arguments or results of one family, and then any
  // that must change with them: a step's result is the next step's argument, so to change only one
  // of the two would hide traffic between steps.
  std::vector<Site> sites;
  AnnotationId annotation;
  std::string spec;
  std::string text;
};

struct ProgramChange {
  std::vector<AnnotationEdit> edits;
  std::vector<int32_t> donated;  // Positions of arguments.
};

class Editor {
 public:
  // `facts` must outlive it.
  explicit Editor(const PlanFacts& facts);

  // The result that is an argument's next value, or -1.
  int32_t SuccessorOf(int32_t argument) const { return successors_[argument]; }
  // The reverse. Invalid if there is none.
  ValueId PredecessorOf(int32_t result) const { return predecessors_[result]; }

  // Takes constraints, or else arguments and results.
  AnnotationEdit Edit(absl::Span<const TensorRef> members, AnnotationId annotation) const;

 private:
  void EditConstraints(absl::Span<const TensorRef> members, AnnotationEdit& edit) const;
  void EditBoundary(absl::Span<const TensorRef> members, AnnotationEdit& edit) const;

  const PlanFacts& facts_;
  const std::vector<int32_t> successors_;
  std::vector<ValueId> predecessors_;
};

// What stands for the removal of a tensor's annotation: one with every dimension open.
Annotation Opened(const PlanFacts& facts, TensorRef ref);

// Whether a PartitionSpec can say it, and JAX takes it for this type.
bool IsNameable(MeshSpan meshes, const Sharding& sharding, const Type& type);

// A function that is called twice has its ops twice, but one edit changes both.
std::vector<TensorRef> WithInlinedCopies(const Program& program,
                                         absl::Span<const TensorRef> members);

}  // namespace shardc::explain
