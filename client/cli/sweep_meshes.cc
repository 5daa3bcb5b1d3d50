#include "client/cli/sweep_meshes.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <set>
#include <tuple>
#include <utility>
#include <vector>

#include "core/base/arithmetic.h"
#include "core/base/status_macros.h"

namespace shardc::client {
namespace {

// Meshes that a search tries before it looks at what they gave. It must not follow the threads.
constexpr int64_t kBatch = 32;

// The largest first, with repeats.
std::vector<int64_t> PrimeFactors(int64_t number) {
  std::vector<int64_t> primes;
  for (int64_t prime = 2; prime <= number / prime; ++prime) {
    for (; number % prime == 0; number /= prime) primes.push_back(prime);
  }
  if (number > 1) primes.push_back(number);
  std::ranges::reverse(primes);
  return primes;
}

std::vector<Sizes> AllFactorisations(int64_t product, size_t axes) {
  std::set<Sizes> lists = {Sizes(axes, 1)};
  for (const int64_t prime : PrimeFactors(product)) {
    for (const Sizes& partial : std::exchange(lists, {})) {
      for (size_t axis = 0; axis < axes; ++axis) {
        Sizes grown = partial;
        grown[axis] *= prime;
        lists.insert(std::move(grown));
      }
    }
  }
  return {lists.begin(), lists.end()};
}

// Gathers meshes that have not been tried, until it has enough.
class Proposals {
 public:
  void Want(int64_t count) { wanted_ = count; }
  bool enough() const { return std::ssize(batch_) >= wanted_; }
  void Add(const Sizes& sizes) {
    if (!enough() && seen_.insert(sizes).second) batch_.push_back(sizes);
  }
  std::vector<Sizes> Take() { return std::exchange(batch_, {}); }

 private:
  int64_t wanted_ = 0;
  std::set<Sizes> seen_;
  std::vector<Sizes> batch_;
};

Sizes MostEven(int64_t product, size_t axes) {
  Sizes even(axes, 1);
  for (const int64_t prime : PrimeFactors(product)) *std::ranges::min_element(even) *= prime;
  return even;
}

void ProposeSeeds(int64_t product, const Sizes& start, Proposals& proposals) {
  int64_t devices = 1;
  for (const int64_t size : start) devices = SaturatingMultiply(devices, size);
  if (devices == product) proposals.Add(start);
  proposals.Add(MostEven(product, start.size()));
  for (size_t axis = 0; axis < start.size() && !proposals.enough(); ++axis) {
    Sizes uneven(start.size(), 1);
    uneven[axis] = product;
    proposals.Add(uneven);
  }
}

// A neighbour has two axes evened out, or one prime factor on another axis. Steps of the second
// kind lead from any mesh to any other.
void ProposeNeighbours(const Sizes& sizes, Proposals& proposals) {
  for (size_t a = 0; a < sizes.size(); ++a) {
    for (size_t b = 0; b < a && sizes[a] > 1; ++b) {
      if (sizes[b] == 1) continue;
      const Sizes pair = MostEven(sizes[a] * sizes[b], 2);
      Sizes evened = sizes;
      evened[b] = pair[0];
      evened[a] = pair[1];
      proposals.Add(evened);
    }
  }
  for (size_t from = 0; from < sizes.size(); ++from) {
    for (const int64_t prime : PrimeFactors(sizes[from])) {
      for (size_t to = 0; to < sizes.size() && !proposals.enough(); ++to) {
        Sizes moved = sizes;
        moved[from] /= prime;
        moved[to] *= prime;
        proposals.Add(moved);
      }
    }
  }
}

double WorkOf(const v1::Summary& summary) {
  return static_cast<double>(summary.flops_per_device()) +
         static_cast<double>(summary.elements_per_device());
}

// What orders the trials of one standing.
double Badness(const Trial& trial) {
  if (trial.standing == Standing::kWasteful) return trial.work;
  if (trial.standing == Standing::kTooLarge) return static_cast<double>(trial.memory_bytes);
  return trial.summary.timing().step_seconds();
}

void Rank(std::vector<Trial>& trials) {
  double least = std::numeric_limits<double>::infinity();
  for (const Trial& trial : trials) {
    if (trial.fits()) least = std::min(least, WorkOf(trial.summary));
  }
  for (Trial& trial : trials) {
    if (!trial.fits()) continue;
    trial.work = std::max(WorkOf(trial.summary), 1.0) / std::max(least, 1.0);
    const bool wasteful = !trial.summary.has_timing() && trial.work > kMostWork;
    trial.standing = wasteful ? Standing::kWasteful : Standing::kRanked;
  }
  const auto key = [](const Trial& trial) {
    const v1::Summary& summary = trial.summary;
    return std::tuple(trial.standing, Badness(trial), summary.bytes_per_device(),
                      summary.collective_count(), trial.memory_bytes);
  };
  std::ranges::sort(trials, [&](const Trial& a, const Trial& b) {
    return key(a) != key(b) ? key(a) < key(b) : a.sizes > b.sizes;
  });
}

absl::Status TryMore(std::vector<Sizes> meshes, TryMeshes try_meshes, std::vector<Trial>& trials) {
  for (Sizes& sizes : meshes) trials.push_back({.sizes = std::move(sizes)});
  RETURN_IF_ERROR(try_meshes(absl::MakeSpan(trials).last(meshes.size())));
  Rank(trials);
  return absl::OkStatus();
}

}  // namespace

int64_t CountFactorisations(int64_t product, size_t axes) {
  // The e copies of a prime fall on k axes in (k + e - 1 choose e) ways.
  __int128 count = 1;
  int64_t last = 0;
  int64_t copies = 0;
  for (const int64_t prime : PrimeFactors(product)) {
    copies = prime == std::exchange(last, prime) ? copies + 1 : 1;
    count = count * (static_cast<int64_t>(axes) + copies - 1) / copies;
    if (count >= kSaturated) return kSaturated;
  }
  return static_cast<int64_t>(count);
}

absl::StatusOr<std::vector<Trial>> SweepMeshes(int64_t product, const Sizes& start, int64_t budget,
                                               TryMeshes try_meshes) {
  std::vector<Trial> trials;
  if (CountFactorisations(product, start.size()) <= budget) {
    RETURN_IF_ERROR(TryMore(AllFactorisations(product, start.size()), try_meshes, trials));
    return trials;
  }
  // Terminates: while a mesh is untried, one is the neighbour of a mesh that was tried.
  Proposals proposals;
  while (std::ssize(trials) < budget) {
    proposals.Want(std::min(kBatch, budget - std::ssize(trials)));
    if (trials.empty()) ProposeSeeds(product, start, proposals);
    for (size_t i = 0; i < trials.size() && !proposals.enough(); ++i) {
      ProposeNeighbours(trials[i].sizes, proposals);
    }
    RETURN_IF_ERROR(TryMore(proposals.Take(), try_meshes, trials));
  }
  return trials;
}

}  // namespace shardc::client
