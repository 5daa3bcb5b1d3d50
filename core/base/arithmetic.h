// Integer arithmetic on sizes and counts that come from the caller, and on keys.
#pragma once

#include <cstdint>
#include <limits>

namespace shardc {

// Where a count stops when it no longer fits.
inline constexpr int64_t kSaturated = std::numeric_limits<int64_t>::max();

// Both take non-negative numbers.
constexpr int64_t SaturatingAdd(int64_t a, int64_t b) {
  int64_t sum = 0;
  return __builtin_add_overflow(a, b, &sum) ? kSaturated : sum;
}
constexpr int64_t SaturatingMultiply(int64_t a, int64_t b) {
  int64_t product = 0;
  return __builtin_mul_overflow(a, b, &product) ? kSaturated : product;
}

// Takes any `a` and a positive `b`.
constexpr int64_t CeilDivide(int64_t a, int64_t b) { return a / b + (a % b > 0 ? 1 : 0); }

// Two numbers as one key.
constexpr uint64_t Packed(int32_t high, int32_t low) {
  return uint64_t{static_cast<uint32_t>(high)} << 32 | static_cast<uint32_t>(low);
}

}  // namespace shardc
