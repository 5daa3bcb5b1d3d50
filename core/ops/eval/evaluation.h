// What the function that runs an op on tensors sees.
#pragma once

#include <cstdint>
#include <string_view>

#include "absl/status/status.h"
#include "absl/types/span.h"
#include "core/ir/attributes.h"
#include "core/ops/eval/tensor.h"

namespace shardc {

// One run of one op, whose shapes are static and have passed its shape function. The results come
// filled with zeros, and at least one of them has an element.
//
// Every loop over elements goes through pace(). If that ends early, the results are not used.
class Evaluation {
 public:
  // What the interpreter does for the op.
  class Host {
   public:
    // Runs one of the op's regions on scalars. It reads all arguments before it writes a result.
    // A failure shows in the next Spend().
    virtual void Apply(int region, const Scalar* arguments, Scalar* results) = 0;
    // Accounts for scalar operations, beyond one for each element of the operands and results.
    // An error must end the op.
    virtual absl::Status Spend(int64_t work) = 0;
    // Whether a temporary tensor of this type may be made.
    virtual absl::Status CanHold(const Type& type) = 0;
    virtual Pace& pace() = 0;

   protected:
    ~Host() = default;
  };

  Evaluation(const Attributes& attributes, absl::Span<const Tensor* const> operands,
             absl::Span<Tensor> results, Host& host)
      : attributes_(attributes), operands_(operands), results_(results), host_(host) {}

  const Attributes& attributes() const { return attributes_; }
  DimSpan Ints(IntsKey name) const { return attributes_.Ints(name); }
  int64_t Int(IntsKey name, int64_t fallback = 0) const { return attributes_.Int(name, fallback); }
  int64_t operand_count() const { return std::ssize(operands_); }
  const Tensor& operand(int64_t i = 0) const { return *operands_[i]; }
  int64_t result_count() const { return std::ssize(results_); }
  Tensor& result(int64_t i = 0) const { return results_[i]; }
  Host& host() const { return host_; }
  Pace& pace() const { return host_.pace(); }

 private:
  const Attributes& attributes_;
  absl::Span<const Tensor* const> operands_;
  absl::Span<Tensor> results_;
  Host& host_;
};

}  // namespace shardc
