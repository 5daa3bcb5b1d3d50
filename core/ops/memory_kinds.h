// What a program says of where its tensors lie and its ops run, as JAX writes it for XLA.
#pragma once

#include <cstdint>
#include <string_view>

#include "core/ir/program.h"

namespace shardc {

inline constexpr TextKey kMemoryKind("mhlo.memory_kind");

// The kind of host memory that an argument or a result is declared to lie in, such as
// "pinned_host". Empty if it is not the host's.
std::string_view HostMemoryKind(const Attributes& port);
bool HasMemoryKind(const Attributes& port);

// Whether an argument's memory may be reused for a result.
bool IsDonated(const Attributes& port);

// Whether the op moves one tensor to a kind of memory, in which it may lie already.
bool IsMove(const OpView& op);
// Of such an op: whether that memory is the host's.
bool MovesToHost(const OpView& op);

// Where `jax.experimental.compute_on` has put an op.
enum class Processor : uint8_t { kUnstated, kChip, kHost };
Processor StatedProcessor(const OpView& op);

// False only if no op or port with these attributes lies on the host or moves a tensor there.
bool MayNameHost(const Attributes& attributes);

}  // namespace shardc
