// How StableHLO spells an attribute. An op's row lists its attributes in this form, and the readers
// and the exporter all work from that list.
#pragma once

#include <cstdint>
#include <string_view>

#include "absl/types/span.h"
#include "core/ir/attribute_keys.h"

namespace shardc {

enum class AttributeForm : uint8_t {
  kI64,           // 1 : i64
  kI32,           // 1 : i32
  kBool,          // true
  kUnit,          // The name alone.
  kArray,         // array<i64: 1, 2>
  kPerDimension,  // The same, with an entry for each dimension of the first operand.
  kBoolArray,     // array<i1: true, false>
  kPairs,         // dense<[[0, 1], [1, 0]]> : tensor<2x2xi64>
  kGroups,        // The same, with rows of any one length.
  kEnum,          // #stablehlo<TAG WORD>, for one of `words`.
  kEnumList,      // [#stablehlo<TAG WORD>, ...], held as indices into `words`.
  kString,        // "text"
  kLiteral,       // dense<...> : TYPE
  kFields,        // #TAG<FIELD = [1, 2], ...>, each of `fields` being an attribute by itself.
  kLayouts,       // #stablehlo.conv<[b, 0, f]x[0, i, o]->[b, 0, f]>
  kChannel,       // #stablehlo.channel_handle<handle = 1, type = 1>
};

// What it means when Attributes lack an attribute.
struct AttributeDefault {
  // Whether StableHLO wants it written all the same. If not, the reader drops a default value.
  bool required = false;
  int64_t value = 0;  // Of every entry.
};

struct AttributeSyntax {
  // `form` says which of the two it is.
  constexpr IntsKey ints_key() const { return IntsKey(name); }
  constexpr TextKey text_key() const { return TextKey(name); }

  AttributeKey name;  // In the generic form, and in Attributes.
  AttributeForm form = AttributeForm::kI64;
  AttributeDefault absent;
  std::string_view keyword;  // In the pretty form, as in `dims = [0]`. Empty if it has none.
  std::string_view tag;
  absl::Span<const std::string_view> words;
  absl::Span<const IntsKey> fields;
};

// One of the three bracketed lists of a convolution's dimension numbers.
struct ConvolutionLayout {
  std::string_view letters;  // Such as "bf".
  IntsKey names[2];          // The attribute that holds the position of each letter.
  IntsKey spatial;
};
inline constexpr ConvolutionLayout kConvolutionLayouts[] = {
    {"bf",
     {attr::kInputBatchDimension, attr::kInputFeatureDimension},
     attr::kInputSpatialDimensions},
    {"io",
     {attr::kKernelInputFeatureDimension, attr::kKernelOutputFeatureDimension},
     attr::kKernelSpatialDimensions},
    {"bf",
     {attr::kOutputBatchDimension, attr::kOutputFeatureDimension},
     attr::kOutputSpatialDimensions},
};

// A custom call or an unknown op that takes or gives tuples says how its flat values nest, in
// these strings. A dot stands for a value: ".(.(..))" is a tensor and then a tuple of two items.
inline constexpr TextKey kOperandNesting("operand_nesting");
inline constexpr TextKey kResultNesting("result_nesting");

// Set on a custom call or an unknown op that takes or gives a `memref`.
inline constexpr IntsKey kTakesBuffers("shardc.takes_buffers");

// An op with no results that is sharded on a maximal mesh has the id of its device in this one.
inline constexpr IntsKey kOnlyDevice("only_device");

}  // namespace shardc
