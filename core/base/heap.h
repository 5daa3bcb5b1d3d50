// How a process that runs requests sets up the C library's heap.
//
// A compile touches most of its memory just a few times, so the page faults of fresh memory cost
// more than malloc does. Faults on pages of 2 MiB cost an eighth as much for each byte, but Linux
// gives such pages only where they are asked for.
#pragma once

namespace shardc {

// Has the main thread's allocations come from huge pages, and keeps what it frees for later ones.
// The first MiB is left out, so that a small run stays small. Call it once, from the main thread.
void UseHugePages();

}  // namespace shardc
