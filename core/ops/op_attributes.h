// The attributes that rows name, by op. Any other that an op has is kept as AttributeKind::kRaw.
#pragma once

#include <string_view>

#include "core/ir/attribute_keys.h"
#include "core/ops/attribute_syntax.h"
#include "core/ops/loops.h"

namespace shardc::rows {

using enum AttributeForm;

inline constexpr AttributeDefault kRequired{.required = true, .value = 0};
inline constexpr AttributeDefault kRequiredOne{.required = true, .value = 1};
inline constexpr AttributeDefault kRequiredLast{.required = true, .value = -1};
inline constexpr AttributeDefault kOptional{.required = false, .value = 0};
inline constexpr AttributeDefault kOptionalOne{.required = false, .value = 1};
// No device has this id, so no list of pairs is dropped as the default.
inline constexpr AttributeDefault kOptionalPairs{.required = false, .value = -1};

// The cases of enums, and the fields of dimension numbers.
inline constexpr std::string_view kComparisonDirectionWords[] = {"EQ", "NE", "GE",
                                                                 "GT", "LE", "LT"};
inline constexpr std::string_view kCompareTypeWords[] = {"NOTYPE", "FLOAT", "TOTALORDER", "SIGNED",
                                                         "UNSIGNED"};
inline constexpr IntsKey kGatherFields[] = {
    attr::kOffsetDims,          attr::kCollapsedSliceDims,
    attr::kOperandBatchingDims, attr::kStartIndicesBatchingDims,
    attr::kStartIndexMap,       attr::kIndexVectorDim};
inline constexpr IntsKey kScatterFields[] = {
    attr::kUpdateWindowDims,           attr::kInsertedWindowDims,       attr::kInputBatchingDims,
    attr::kScatterIndicesBatchingDims, attr::kScatterDimsToOperandDims, attr::kIndexVectorDim};
inline constexpr IntsKey kDotFields[] = {attr::kLhsBatchingDimensions, attr::kRhsBatchingDimensions,
                                         attr::kLhsContractingDimensions,
                                         attr::kRhsContractingDimensions};
inline constexpr IntsKey kRaggedDotFields[] = {
    attr::kLhsBatchingDimensions,    attr::kRhsBatchingDimensions, attr::kLhsContractingDimensions,
    attr::kRhsContractingDimensions, attr::kLhsRaggedDimensions,   attr::kRhsGroupDimensions};
inline constexpr std::string_view kPrecisionConfigWords[] = {"DEFAULT", "HIGH", "HIGHEST"};
inline constexpr std::string_view kTransposeAWords[] = {"NO_TRANSPOSE", "TRANSPOSE", "ADJOINT"};
inline constexpr std::string_view kFftTypeWords[] = {"FFT", "IFFT", "RFFT", "IRFFT"};
inline constexpr std::string_view kRngDistributionWords[] = {"UNIFORM", "NORMAL"};
inline constexpr std::string_view kRngAlgorithmWords[] = {"DEFAULT", "THREE_FRY", "PHILOX"};
inline constexpr std::string_view kAllowedDirectionWords[] = {"NONE", "FORWARD", "BACKWARD",
                                                              "BOTH"};

#pragma clang diagnostic push
#pragma clang diagnostic ignored "-Wmissing-field-initializers"  // Unused columns are left off.

// Those that several ops have.
inline constexpr AttributeSyntax kSliceSizesSyntax{attr::kSliceSizes, kArray, kRequired, "sizes"};
inline constexpr AttributeSyntax kGatherNumbersSyntax{AttributeKey("dimension_numbers"),
                                                      kFields,
                                                      kRequired,
                                                      "",
                                                      "stablehlo.gather",
                                                      {},
                                                      kGatherFields};
inline constexpr AttributeSyntax kIndicesAreSortedSyntax{attr::kIndicesAreSorted, kBool, kOptional};
inline constexpr AttributeSyntax kPrecisionConfigSyntax{
    attr::kPrecisionConfig, kEnumList, kOptional, "precision", "precision", kPrecisionConfigWords};
inline constexpr AttributeSyntax kConvolutionNumbersSyntax{AttributeKey("dimension_numbers"),
                                                           kLayouts, kRequired, "dim_numbers"};
inline constexpr AttributeSyntax kFeatureGroupCountSyntax{attr::kFeatureGroupCount, kI64,
                                                          kRequiredOne};
inline constexpr AttributeSyntax kBatchGroupCountSyntax{attr::kBatchGroupCount, kI64, kRequiredOne};
inline constexpr AttributeSyntax kLhsDilationSyntax{attr::kLhsDilation, kArray, kOptionalOne,
                                                    "lhs_dilate"};
inline constexpr AttributeSyntax kRhsDilationSyntax{attr::kRhsDilation, kArray, kOptionalOne,
                                                    "rhs_dilate"};
inline constexpr AttributeSyntax kWindowReversalSyntax{attr::kWindowReversal, kBoolArray, kOptional,
                                                       "reverse"};
inline constexpr AttributeSyntax kWindowStridesSyntax{attr::kWindowStrides, kArray, kOptionalOne,
                                                      "stride"};
inline constexpr AttributeSyntax kPaddingSyntax{attr::kPadding, kPairs, kOptional, "pad"};
inline constexpr AttributeSyntax kWindowDimensionsSyntax{attr::kWindowDimensions, kPerDimension,
                                                         kRequiredOne};
inline constexpr AttributeSyntax kLowerSyntax{attr::kLower, kBool, kRequired, "lower"};
inline constexpr AttributeSyntax kChannelHandleSyntax{AttributeKey("channel_handle"), kChannel,
                                                      kOptional};
inline constexpr AttributeSyntax kReplicaGroupsSyntax{attr::kReplicaGroups, kGroups, kRequired};
inline constexpr AttributeSyntax kUseGlobalDeviceIdsSyntax{attr::kUseGlobalDeviceIds, kUnit,
                                                           kOptional};
inline constexpr AttributeSyntax kHasDynamicRootSyntax{attr::kHasDynamicRoot, kUnit, kOptional};

inline constexpr AttributeSyntax kCompareAttributes[] = {
    {attr::kComparisonDirection, kEnum, kRequired, "", "comparison_direction",
     kComparisonDirectionWords},
    {attr::kCompareType, kEnum, kOptional, "", "comparison_type", kCompareTypeWords}};
inline constexpr AttributeSyntax kReducePrecisionAttributes[] = {
    {attr::kExponentBits, kI32, kRequired}, {attr::kMantissaBits, kI32, kRequired}};
inline constexpr AttributeSyntax kConstantAttributes[] = {{attr::kValue, kLiteral, kRequired}};
inline constexpr AttributeSyntax kIotaAttributes[] = {
    {attr::kIotaDimension, kI64, kRequired, "dim"}};
inline constexpr AttributeSyntax kDimensionAttributes[] = {
    {attr::kDimension, kI64, kRequired, "dim"}};
inline constexpr AttributeSyntax kBroadcastAttributes[] = {
    {attr::kBroadcastDimensions, kArray, kRequired, "dims"}};
inline constexpr AttributeSyntax kPadAttributes[] = {
    {attr::kEdgePaddingLow, kPerDimension, kRequired, "low"},
    {attr::kEdgePaddingHigh, kPerDimension, kRequired, "high"},
    {attr::kInteriorPadding, kPerDimension, kRequired, "interior"}};
inline constexpr AttributeSyntax kReverseAttributes[] = {
    {attr::kDimensions, kArray, kRequired, "dims"}};
inline constexpr AttributeSyntax kSliceAttributes[] = {
    {attr::kStartIndices, kPerDimension, kRequired},
    {attr::kLimitIndices, kArray, kRequired},
    {attr::kStrides, kPerDimension, kRequiredOne}};
inline constexpr AttributeSyntax kTransposeAttributes[] = {
    {attr::kPermutation, kArray, kRequired, "dims"}};
inline constexpr AttributeSyntax kDynamicSliceAttributes[] = {kSliceSizesSyntax};
inline constexpr AttributeSyntax kGatherAttributes[] = {kSliceSizesSyntax, kGatherNumbersSyntax,
                                                        kIndicesAreSortedSyntax};
inline constexpr AttributeSyntax kDynamicGatherAttributes[] = {kGatherNumbersSyntax,
                                                               kIndicesAreSortedSyntax};
inline constexpr AttributeSyntax kScatterAttributes[] = {{AttributeKey("scatter_dimension_numbers"),
                                                          kFields,
                                                          kRequired,
                                                          "",
                                                          "stablehlo.scatter",
                                                          {},
                                                          kScatterFields},
                                                         kIndicesAreSortedSyntax,
                                                         {attr::kUniqueIndices, kBool, kOptional}};
inline constexpr AttributeSyntax kDotGeneralAttributes[] = {{AttributeKey("dot_dimension_numbers"),
                                                             kFields,
                                                             kRequired,
                                                             "",
                                                             "stablehlo.dot",
                                                             {},
                                                             kDotFields},
                                                            kPrecisionConfigSyntax};
inline constexpr AttributeSyntax kRaggedDotAttributes[] = {
    {AttributeKey("ragged_dot_dimension_numbers"),
     kFields,
     kRequired,
     "",
     "chlo.ragged_dot",
     {},
     kRaggedDotFields},
    kPrecisionConfigSyntax};
inline constexpr AttributeSyntax kConvolutionAttributes[] = {
    kPrecisionConfigSyntax, kConvolutionNumbersSyntax, kFeatureGroupCountSyntax,
    kBatchGroupCountSyntax, kLhsDilationSyntax,        kRhsDilationSyntax,
    kWindowReversalSyntax,  kWindowStridesSyntax,      kPaddingSyntax};
inline constexpr AttributeSyntax kDynamicConvAttributes[] = {
    kPrecisionConfigSyntax, kConvolutionNumbersSyntax, kFeatureGroupCountSyntax,
    kBatchGroupCountSyntax, kLhsDilationSyntax,        kRhsDilationSyntax,
    kWindowReversalSyntax,  kWindowStridesSyntax};
inline constexpr AttributeSyntax kReduceWindowAttributes[] = {
    kWindowStridesSyntax,
    kPaddingSyntax,
    kWindowDimensionsSyntax,
    {attr::kBaseDilations, kArray, kOptionalOne},
    {attr::kWindowDilations, kArray, kOptionalOne}};
inline constexpr AttributeSyntax kSelectAndScatterAttributes[] = {
    kWindowStridesSyntax, kPaddingSyntax, kWindowDimensionsSyntax};
inline constexpr AttributeSyntax kReduceAttributes[] = {
    {attr::kDimensions, kArray, kRequired, "dimensions"}};
inline constexpr AttributeSyntax kSortAttributes[] = {{attr::kDimension, kI64, kRequiredLast},
                                                      {attr::kIsStable, kBool, kOptional}};
inline constexpr AttributeSyntax kTopKAttributes[] = {
    {attr::kK, kI64, kRequired, "k"}, {attr::kIsStable, kBool, kOptionalOne, "is_stable"}};
inline constexpr AttributeSyntax kBatchNormAttributes[] = {{attr::kFeatureIndex, kI64, kRequired}};
inline constexpr AttributeSyntax kCholeskyAttributes[] = {kLowerSyntax};
inline constexpr AttributeSyntax kTriangularSolveAttributes[] = {
    kLowerSyntax,
    {attr::kLeftSide, kBool, kRequired},
    {attr::kUnitDiagonal, kBool, kRequired},
    {attr::kTransposeA, kEnum, kRequired, "", "transpose", kTransposeAWords}};
inline constexpr AttributeSyntax kFftAttributes[] = {
    {attr::kFftType, kEnum, kRequired, "type", "fft_type", kFftTypeWords},
    {attr::kFftLength, kArray, kRequired, "length"}};
inline constexpr AttributeSyntax kRngAttributes[] = {{attr::kRngDistribution, kEnum, kRequired,
                                                      "distribution", "rng_distribution",
                                                      kRngDistributionWords}};
inline constexpr AttributeSyntax kRngBitGeneratorAttributes[] = {
    {attr::kRngAlgorithm, kEnum, kRequired, "algorithm", "rng_algorithm", kRngAlgorithmWords}};
inline constexpr AttributeSyntax kWhileAttributes[] = {{kStatedTripCount, kI64, kOptional}};
inline constexpr AttributeSyntax kCustomCallAttributes[] = {
    {attr::kCallTargetName, kString, kRequired}, {attr::kHasSideEffect, kBool, kOptional}};
inline constexpr AttributeSyntax kSendRecvAttributes[] = {
    {attr::kIsHostTransfer, kBool, kOptional},
    kChannelHandleSyntax,
    {attr::kSourceTargetPairs, kPairs, kOptionalPairs}};
inline constexpr AttributeSyntax kAllGatherAttributes[] = {kChannelHandleSyntax,
                                                           kReplicaGroupsSyntax,
                                                           kUseGlobalDeviceIdsSyntax,
                                                           {attr::kAllGatherDim, kI64, kRequired}};
inline constexpr AttributeSyntax kAllReduceAttributes[] = {
    kChannelHandleSyntax, kReplicaGroupsSyntax, kUseGlobalDeviceIdsSyntax};
inline constexpr AttributeSyntax kAllToAllAttributes[] = {kChannelHandleSyntax,
                                                          kReplicaGroupsSyntax,
                                                          {attr::kSplitDimension, kI64, kRequired},
                                                          {attr::kConcatDimension, kI64, kRequired},
                                                          {attr::kSplitCount, kI64, kRequired}};
inline constexpr AttributeSyntax kCollectiveBroadcastAttributes[] = {
    kChannelHandleSyntax, kReplicaGroupsSyntax, kHasDynamicRootSyntax};
inline constexpr AttributeSyntax kCollectivePermuteAttributes[] = {
    kChannelHandleSyntax, {attr::kSourceTargetPairs, kPairs, kRequired}};
inline constexpr AttributeSyntax kCollectiveReduceAttributes[] = {
    kChannelHandleSyntax, kReplicaGroupsSyntax, kUseGlobalDeviceIdsSyntax, kHasDynamicRootSyntax};
inline constexpr AttributeSyntax kRaggedAllToAllAttributes[] = {kChannelHandleSyntax,
                                                                kReplicaGroupsSyntax};
inline constexpr AttributeSyntax kReduceScatterAttributes[] = {
    kChannelHandleSyntax,
    kReplicaGroupsSyntax,
    kUseGlobalDeviceIdsSyntax,
    {attr::kScatterDimension, kI64, kRequired}};
inline constexpr AttributeSyntax kPropagationBarrierAttributes[] = {
    {attr::kAllowedDirection, kEnum, kRequired, "allowed_direction", "", kAllowedDirectionWords}};
inline constexpr AttributeSyntax kShardingGroupAttributes[] = {
    {attr::kGroupId, kI64, kRequired, "group_id"}};

#pragma clang diagnostic pop

}  // namespace shardc::rows
