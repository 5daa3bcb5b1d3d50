// The rows of custom-call targets.
#include <algorithm>
#include <array>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/base/no_destructor.h"
#include "absl/container/flat_hash_map.h"
#include "absl/strings/strip.h"
#include "core/ops/eval/evals.h"
#include "core/ops/local/local_form.h"
#include "core/ops/row.h"
#include "core/ops/rules/rules.h"
#include "core/ops/types/shapes.h"
#include "core/ops/work/flops.h"

namespace shardc::rows {
namespace {

// It has no flops unless its row names some. A target with no row has unknown flops.
constexpr OpRow Target(std::string_view name, RuleFunction* rule = nullptr) {
  return OpRow(OpKind::kCustomCall, name, CustomCallShape, rule, EvalUnknownTarget)
      .Local(kOpaqueForm)
      .Is(Trait::kOpaque);
}

// It changes where or how a tensor is stored, and not what it holds.
constexpr OpRow Storage(std::string_view name) {
  return Target(name, SharedDimsRule).Eval(EvalIdentityTarget);
}

// JAX writes its rule on the call. `name` is "lapack:" and the routine: see RoutineOf().
constexpr OpRow Lapack(std::string_view name, FlopsFunction* flops) {
  return Target(name).Flops(flops);
}

constexpr OpRow Matrices(std::string_view name, FlopsFunction* flops) {
  return Target(name, MatrixRoutineRule).Flops(flops);
}

// Its operands are scalars, which have no factors.
std::optional<FactorRule> ShapeAssertionRule(const OpView& op) { return RuleBuilder(op).Build(); }

// jax.nn.scaled_matmul: (b m k), (b n k) -> (b m n), with a scale for each block along k.
bool IsBlockScaledDot(const OpView& op) {
  if (op.operand_count() < 4 || op.result_count() != 1) return false;
  const Dims &result = op.result_type().dims, &lhs = op.operand_type(0).dims;
  if (result.size() != 3 || lhs.size() != 3 || op.operand_type(2).rank() != 3) return false;
  const int64_t blocks = op.operand_type(2).dims[2];
  const auto is = [&](int i, int rows, int64_t k) {
    return op.operand_type(i).dims == Dims{result[0], result[rows], k};
  };
  return op.result_type().IsStatic() && blocks > 0 && lhs[2] > 0 && lhs[2] % blocks == 0 &&
         is(0, 1, lhs[2]) && is(1, 2, lhs[2]) && is(2, 1, blocks) && is(3, 2, blocks);
}

std::optional<FactorRule> BlockScaledDotRule(const OpView& op) {
  if (!IsBlockScaledDot(op)) return std::nullopt;
  const Dims& result = op.result_type().dims;
  const int64_t blocks = op.operand_type(2).dims[2];
  return RuleBuilder(op)
      .Add({0, 0, 0, 0}, {0}, {result[0]})
      .Add({1, kAbsent, 1}, {1}, {result[1]})
      .Add({kAbsent, 1, kAbsent, 1}, {2}, {result[2]})
      .Add({2, 2, 2, 2}, {}, {blocks, FactorKind::kReduced})
      .Add({2, 2}, {}, {op.operand_type(0).dims[2] / blocks, FactorKind::kWhole})
      .NeedEvenTiles()
      .Build();
}

Figure BlockScaledDotFlops(const OpView& op) {
  if (!IsBlockScaledDot(op)) return {0, false};
  return Figure{2} * SizeOf(op.operand_type(0).dims[2]) * ElementsOf(op.result_type());
}

// A name that ends in * stands for all that start so.
constexpr auto kTargets = std::to_array<OpInfo>({
    Storage("LayoutConstraint"),
    Storage("MoveToDevice").Is(Trait::kPlaces | Trait::kFree),
    Storage("MoveToHost").Is(Trait::kPlaces | Trait::kFree),
    Storage("annotate_device_placement").Is(Trait::kPlaces | Trait::kFree),
    Target("Sharding").Eval(EvalIdentityTarget),
    Storage("xla.megascale.provide_metadata"),
    Target("InspectSharding")
        .PropagatesBy(SharedDimsRule)
        .Is(Trait::kPartitionedByCallback | Trait::kOutsideManual),
    Target("AllocateBuffer", AllocationRule).Is(Trait::kAllocates),
    Target("X64Combine", SharedDimsRule),
    Target("X64SplitHigh", SharedDimsRule),
    Target("X64SplitLow", SharedDimsRule),
    Target("mhlo.erf", SharedDimsRule),
    Target("mhlo.topk", ShrinkingRule),
    // Of `jax.export`: see core/ops/sizes.
    Target("shape_assertion", ShapeAssertionRule),
    Target("stablehlo.dynamic_reduce_window").Local(kSizedForm),
    Target("stablehlo.dynamic_rng_bit_generator"),
    Target("stablehlo.dynamic_top_k").Local(kSizedForm),
    Target("ApproxTopK", ApproxTopKRule)
        .PropagatesBy(ShrinkingRule)
        .Local(kApproxTopKForm)
        .Eval(EvalExactTopK),
    Target("PartialReduce", ShrinkingRule),
    Target("_SPMDInternalOp_*", ShiftTargetRule).Is(Trait::kOutsideManual),
    Target("cu_threefry2x32*"),
    Target("hip_threefry2x32*"),
    Target("elided_constant"),

    // These run on the host.
    Target("xla_python_*").Is(Trait::kCallsHost),
    Target("xla_ffi_python_*").Is(Trait::kCallsHost),
    Target("xla_buffer_python_*").Is(Trait::kCallsHost),
    Target("xla.debug.Log").Is(Trait::kCallsHost),
    Target("xla_ffi_partitioned_python_*").Is(Trait::kPartitionedByCallback),

    Target("CustomSPMDPartitioning")
        .Is(Trait::kPartitionedByCallback | Trait::kOutsideManual)
        .Flops(KernelFlops),
    Target("tpu_custom_call").Flops(KernelFlops),
    Target("mosaic_gpu*").Flops(KernelFlops),
    Target("__gpu$xla.gpu.triton").Flops(KernelFlops),
    Target("triton_kernel_call*").Flops(KernelFlops),
    Target("__cudnn$fmha*").Flops(KernelFlops),
    Target("__op$block_scaled_dot", BlockScaledDotRule).Flops(BlockScaledDotFlops),

    Matrices("Cholesky", CholeskyFlops),
    Matrices("CompactWyHelper", InvertTriangleFlops),
    Matrices("InvertDiagBlocksLowerTriangular", InvertTriangleFlops),
    Matrices("InvertDiagBlocksUpperTriangular", InvertTriangleFlops),
    Matrices("LuDecomposition", LuFlops),
    Matrices("ProductOfElementaryHouseholderReflectors", HouseholderProductFlops),
    Matrices("Qr", QrFlops),
    Matrices("QrDecompositionBlock", QrFlops),
    Target("Eigh", EighRule).Flops(EighFlops),
    Lapack("lapack:potrf", CholeskyFlops).Eval(EvalPotrfTarget),
    Lapack("lapack:getrf", LuFlops),
    Lapack("lapack:geqrf", QrFlops),
    Lapack("lapack:geqp3", QrFlops),
    Lapack("lapack:orgqr", HouseholderProductFlops),
    Lapack("lapack:ungqr", HouseholderProductFlops),
    Lapack("lapack:ormqr", ApplyReflectorsFlops),
    Lapack("lapack:unmqr", ApplyReflectorsFlops),
    Lapack("lapack:trsm", TriangularSolveFlops),
    Lapack("lapack:gtsv", TridiagonalSolveFlops),
    Lapack("lapack:gtsv2", TridiagonalSolveFlops),
    Lapack("lapack:sytrd", TridiagonalizeFlops),
    Lapack("lapack:hetrd", TridiagonalizeFlops),
    Lapack("lapack:gehrd", HessenbergFlops),
    Lapack("lapack:syevd", EighFlops),
    Lapack("lapack:heevd", EighFlops),
    Lapack("lapack:geev", EigFlops),
    Lapack("lapack:gees", EigFlops),
    Lapack("lapack:eig_real", EigFlops),
    Lapack("lapack:eig_comp", EigFlops),
    Lapack("lapack:gesdd", SvdFlops),
    Lapack("lapack:gesvd", SvdFlops),
    Lapack("lapack:gesvdj", SvdFlops),
    Lapack("lapack:gesvdp", SvdFlops),
    Target("cu_lu_pivots_to_permutation"),
    Target("hip_lu_pivots_to_permutation"),
});

constexpr bool NamesAreUnique() {
  return std::ranges::all_of(kTargets, [](const OpInfo& row) {
    return std::ranges::count(kTargets, row.name, &OpInfo::name) == 1;
  });
}
static_assert(NamesAreUnique(), "a target has two rows");

// "getrf" for lapack_sgetrf_ffi, cusolver_getrf_ffi and their like. Empty for other targets.
std::string_view RoutineOf(std::string_view target) {
  absl::ConsumeSuffix(&target, "_ffi");
  // A letter for the element type comes first.
  if (absl::ConsumePrefix(&target, "lapack_")) return target.substr(target.empty() ? 0 : 1);
  for (const char* library :
       {"cusolver_", "cusparse_", "cuhybrid_", "hipsolver_", "hipsparse_", "hiphybrid_"}) {
    if (absl::ConsumePrefix(&target, library)) return target;
  }
  return {};
}

struct Index {
  Index() {
    for (const OpInfo& row : kTargets) {
      std::string_view name = row.name;
      if (absl::ConsumeSuffix(&name, "*")) {
        prefixes.emplace_back(name, &row);
      } else {
        (absl::ConsumePrefix(&name, "lapack:") ? routines : names)[name] = &row;
      }
    }
  }

  absl::flat_hash_map<std::string_view, const OpInfo*> names;
  absl::flat_hash_map<std::string_view, const OpInfo*> routines;
  std::vector<std::pair<std::string_view, const OpInfo*>> prefixes;
};

}  // namespace

const OpInfo* FindTarget(std::string_view target) {
  static const absl::NoDestructor<Index> index;
  if (const auto row = index->names.find(target); row != index->names.end()) return row->second;
  const auto routine = index->routines.find(RoutineOf(target));
  if (routine != index->routines.end()) return routine->second;
  const auto row = absl::c_find_if(
      index->prefixes, [&](const auto& entry) { return target.starts_with(entry.first); });
  return row == index->prefixes.end() ? nullptr : row->second;
}

}  // namespace shardc::rows
