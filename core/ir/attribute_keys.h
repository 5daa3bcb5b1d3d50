// The attributes that stages read, under the names of StableHLO's generic form. The fields of
// dimension numbers and of channel handles stand by themselves, under the specification's names.
// A mark that only one part of shardc sets and reads has its key there.
#pragma once

#include "core/ir/attributes.h"

namespace shardc::attr {

// Elementwise ops and sources.
inline constexpr TextKey kComparisonDirection("comparison_direction");
inline constexpr TextKey kCompareType("compare_type");
inline constexpr IntsKey kExponentBits("exponent_bits");
inline constexpr IntsKey kMantissaBits("mantissa_bits");
inline constexpr TextKey kValue("value");
inline constexpr IntsKey kIotaDimension("iota_dimension");

// Rearrangements. `starts` and `sizes` are those of a splice.
inline constexpr IntsKey kDimension("dimension");
inline constexpr IntsKey kDimensions("dimensions");
inline constexpr IntsKey kBroadcastDimensions("broadcast_dimensions");
inline constexpr IntsKey kEdgePaddingLow("edge_padding_low");
inline constexpr IntsKey kEdgePaddingHigh("edge_padding_high");
inline constexpr IntsKey kInteriorPadding("interior_padding");
inline constexpr IntsKey kStartIndices("start_indices");
inline constexpr IntsKey kLimitIndices("limit_indices");
inline constexpr IntsKey kStrides("strides");
inline constexpr IntsKey kPermutation("permutation");
inline constexpr IntsKey kStarts("starts");
inline constexpr IntsKey kSizes("sizes");

// Indexing.
inline constexpr IntsKey kSliceSizes("slice_sizes");
inline constexpr IntsKey kIndexVectorDim("index_vector_dim");
inline constexpr IntsKey kOffsetDims("offset_dims");
inline constexpr IntsKey kCollapsedSliceDims("collapsed_slice_dims");
inline constexpr IntsKey kOperandBatchingDims("operand_batching_dims");
inline constexpr IntsKey kStartIndicesBatchingDims("start_indices_batching_dims");
inline constexpr IntsKey kStartIndexMap("start_index_map");
inline constexpr IntsKey kUpdateWindowDims("update_window_dims");
inline constexpr IntsKey kInsertedWindowDims("inserted_window_dims");
inline constexpr IntsKey kInputBatchingDims("input_batching_dims");
inline constexpr IntsKey kScatterIndicesBatchingDims("scatter_indices_batching_dims");
inline constexpr IntsKey kScatterDimsToOperandDims("scatter_dims_to_operand_dims");
inline constexpr IntsKey kIndicesAreSorted("indices_are_sorted");
inline constexpr IntsKey kUniqueIndices("unique_indices");

// Products.
inline constexpr IntsKey kLhsBatchingDimensions("lhs_batching_dimensions");
inline constexpr IntsKey kRhsBatchingDimensions("rhs_batching_dimensions");
inline constexpr IntsKey kLhsContractingDimensions("lhs_contracting_dimensions");
inline constexpr IntsKey kRhsContractingDimensions("rhs_contracting_dimensions");
inline constexpr IntsKey kLhsRaggedDimensions("lhs_ragged_dimensions");
inline constexpr IntsKey kRhsGroupDimensions("rhs_group_dimensions");
inline constexpr IntsKey kPrecisionConfig("precision_config");

// Convolutions and windows. `padding` is a flat list of pairs.
inline constexpr IntsKey kInputBatchDimension("input_batch_dimension");
inline constexpr IntsKey kInputFeatureDimension("input_feature_dimension");
inline constexpr IntsKey kInputSpatialDimensions("input_spatial_dimensions");
inline constexpr IntsKey kKernelInputFeatureDimension("kernel_input_feature_dimension");
inline constexpr IntsKey kKernelOutputFeatureDimension("kernel_output_feature_dimension");
inline constexpr IntsKey kKernelSpatialDimensions("kernel_spatial_dimensions");
inline constexpr IntsKey kOutputBatchDimension("output_batch_dimension");
inline constexpr IntsKey kOutputFeatureDimension("output_feature_dimension");
inline constexpr IntsKey kOutputSpatialDimensions("output_spatial_dimensions");
inline constexpr IntsKey kFeatureGroupCount("feature_group_count");
inline constexpr IntsKey kBatchGroupCount("batch_group_count");
inline constexpr IntsKey kLhsDilation("lhs_dilation");
inline constexpr IntsKey kRhsDilation("rhs_dilation");
inline constexpr IntsKey kWindowReversal("window_reversal");
inline constexpr IntsKey kWindowStrides("window_strides");
inline constexpr IntsKey kPadding("padding");
inline constexpr IntsKey kWindowDimensions("window_dimensions");
inline constexpr IntsKey kBaseDilations("base_dilations");
inline constexpr IntsKey kWindowDilations("window_dilations");

// Loop nests, as linalg.generic has them.
inline constexpr IntsKey kIndexing("indexing");
inline constexpr IntsKey kInputCount("input_count");
inline constexpr IntsKey kLoopCount("loop_count");
inline constexpr IntsKey kReductionLoops("reduction_loops");

// Sorts and numerical routines.
inline constexpr IntsKey kIsStable("is_stable");
inline constexpr IntsKey kK("k");
inline constexpr IntsKey kFeatureIndex("feature_index");
inline constexpr TextKey kEpsilon("epsilon");
inline constexpr IntsKey kLower("lower");
inline constexpr IntsKey kLeftSide("left_side");
inline constexpr IntsKey kUnitDiagonal("unit_diagonal");
inline constexpr TextKey kTransposeA("transpose_a");
inline constexpr TextKey kFftType("fft_type");
inline constexpr IntsKey kFftLength("fft_length");
inline constexpr TextKey kRngDistribution("rng_distribution");
inline constexpr TextKey kRngAlgorithm("rng_algorithm");

// Custom calls, and ops that shardc does not know.
inline constexpr TextKey kCallTargetName("call_target_name");
inline constexpr IntsKey kHasSideEffect("has_side_effect");
inline constexpr TextKey kBackendConfig("backend_config");
inline constexpr TextKey kOpName("op_name");

// Collectives. The pairs are a flat list. So are the groups, with the length of each in
// `replica_group_size`.
inline constexpr IntsKey kChannelId("channel_id");
inline constexpr IntsKey kChannelType("channel_type");
inline constexpr IntsKey kIsHostTransfer("is_host_transfer");
inline constexpr IntsKey kReplicaGroups("replica_groups");
inline constexpr IntsKey kReplicaGroupSize("replica_group_size");
inline constexpr IntsKey kSourceTargetPairs("source_target_pairs");
inline constexpr IntsKey kUseGlobalDeviceIds("use_global_device_ids");
inline constexpr IntsKey kHasDynamicRoot("has_dynamic_root");
inline constexpr IntsKey kAllGatherDim("all_gather_dim");
inline constexpr IntsKey kSplitDimension("split_dimension");
inline constexpr IntsKey kConcatDimension("concat_dimension");
inline constexpr IntsKey kSplitCount("split_count");
inline constexpr IntsKey kScatterDimension("scatter_dimension");

// Shardy's ops, and steps over mesh axes. `mesh`, `manual_axes` and `collective` hold indices.
inline constexpr TextKey kAllowedDirection("allowed_direction");
inline constexpr IntsKey kGroupId("group_id");
inline constexpr IntsKey kMesh("mesh");
inline constexpr IntsKey kManualAxes("manual_axes");
inline constexpr IntsKey kCollective("collective");

// What JAX and XLA add to ops and to the program's arguments.
inline constexpr TextKey kMhloBackendConfig("mhlo.backend_config");
inline constexpr TextKey kKernelName("kernel_name");
inline constexpr TextKey kAliasingOutput("tf.aliasing_output");
inline constexpr TextKey kBufferDonor("jax.buffer_donor");

}  // namespace shardc::attr
