// What this process may use of its machine, and how the server shares that out by default.
#pragma once

#include <cstdint>
#include <string>

namespace shardc::server {

struct Machine {
  int64_t cpus = 1;
  int64_t memory_bytes = 0;
};

// The least of the hardware, the CPU affinity, the resource limits and the control groups.
Machine ThisMachine();

// Lowers `machine` to the quotas of this process's control groups (v1 or v2) and of their
// ancestors. A part of a CPU counts as one. /proc and /sys are looked for under `root`.
Machine WithinControlGroups(Machine machine, const std::string& root);

// One for each CPU, as far as there is memory for each to compile a large program.
int64_t DefaultWorkers(const Machine& machine);
int64_t DefaultQueue(int64_t workers);
int64_t DefaultQueueBytes(const Machine& machine);
int64_t DefaultUnreadBytes(const Machine& machine);
// Of one request. A quarter of the machine is left for the queue, for replies and for gRPC.
int64_t DefaultRequestMemory(const Machine& machine, int64_t workers);

}  // namespace shardc::server
