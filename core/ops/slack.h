// How far XLA may put off work whose result nothing needs soon. The barriers of the export hold it
// to this, and the model of memory takes it to use all of it.
#pragma once

#include <cstdint>

namespace shardc {

// In *heavy* ops: products, kernels with flops, loops and branches. A transformer's layer has about
// 20 in its backward pass.
inline constexpr int32_t kProductSlack = 3;
inline constexpr int32_t kCollectiveSlack = 16;
// The last of a program or a loop's body have no limit. What XLA puts off there hides the last
// collectives, which nothing else could.
inline constexpr int32_t kFreeTail = 32;

// Less memory than this is not worth a barrier, and an op that frees less than one part of it
// is not worth a place in one.
inline constexpr int64_t kLeastBytesOfBarrier = int64_t{256} << 20;
inline constexpr int64_t kPartsOfBarrier = 16;

}  // namespace shardc
