#include "core/search/sweep_meshes.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <set>
#include <utility>
#include <vector>

#include "core/base/arithmetic.h"
#include "core/base/status_macros.h"

namespace shardc::sweep {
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

absl::StatusOr<std::set<Sizes>> AllFactorisations(int64_t product, size_t axes, Context& context) {
  std::set<Sizes> lists = {Sizes(axes, 1)};
  for (const int64_t prime : PrimeFactors(product)) {
    for (const Sizes& partial : std::exchange(lists, {})) {
      for (size_t axis = 0; axis < axes; ++axis) {
        RETURN_IF_ERROR(context.Poll(std::ssize(partial)));
        Sizes grown = partial;
        grown[axis] *= prime;
        lists.insert(std::move(grown));
      }
    }
  }
  return lists;
}

// Gathers meshes that have not been tried, until it has a batch or the budget is spent.
class Proposals {
 public:
  Proposals(absl::Span<const Sizes> tried, int64_t batch, int64_t budget)
      : seen_(tried.begin(), tried.end()), wanted_(std::min(batch, budget - std::ssize(seen_))) {}

  bool enough() const { return std::ssize(batch_) >= wanted_; }
  void Add(const Sizes& sizes) {
    if (!enough() && seen_.insert(sizes).second) batch_.push_back(sizes);
  }
  std::vector<Sizes> Take() { return std::move(batch_); }

 private:
  std::set<Sizes> seen_;
  int64_t wanted_;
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

absl::StatusOr<std::vector<Sizes>> NextMeshes(int64_t product, const Sizes& start, int64_t budget,
                                              absl::Span<const Sizes> tried, Context& context) {
  const bool takes_all = CountFactorisations(product, start.size()) <= budget;
  Proposals proposals(tried, takes_all ? budget : kBatch, budget);
  if (takes_all) {
    ASSIGN_OR_RETURN(const std::set<Sizes> all, AllFactorisations(product, start.size(), context));
    for (const Sizes& sizes : all) proposals.Add(sizes);
    return proposals.Take();
  }
  // While a mesh is untried, one is the neighbour of a mesh that was tried, so the budget is spent.
  if (tried.empty()) ProposeSeeds(product, start, proposals);
  for (size_t i = 0; i < tried.size() && !proposals.enough(); ++i) {
    RETURN_IF_ERROR(context.Poll(std::ssize(start) * std::ssize(start)));
    ProposeNeighbours(tried[i], proposals);
  }
  return proposals.Take();
}

}  // namespace shardc::sweep
