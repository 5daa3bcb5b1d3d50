// Packs messages into permutes. That is a colouring of the edges of a bipartite graph, whose two
// sides are the senders and the receivers.
#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <numeric>
#include <optional>
#include <tuple>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "core/base/arithmetic.h"
#include "core/ops/local/exchange.h"

namespace shardc {
namespace {

// More messages than this are only packed greedily, as a colouring may take quadratic time.
constexpr int64_t kMostColoured = 1 << 13;
// How many lengths are tried for cutting messages.
constexpr size_t kLengthsTried = 6;

// Among equals, messages that go equally far are neighbours. So a halo's permutes are shifts.
void SortLongestFirst(std::vector<Message>& messages) {
  absl::c_sort(messages, [](const Message& a, const Message& b) {
    return std::tuple(-a.length, a.sender - a.receiver, a.receiver, a.offset) <
           std::tuple(-b.length, b.sender - b.receiver, b.receiver, b.offset);
  });
}

// The most that one device sends or receives, by some measure of a message.
template <typename Measure>
int64_t HeaviestLoad(absl::Span<const Message> messages, int64_t device_count, Measure measure) {
  std::vector<int64_t> loads(2 * device_count);
  for (const Message& message : messages) {
    loads[message.sender] += measure(message);
    loads[device_count + message.receiver] += measure(message);
  }
  return *absl::c_max_element(loads);
}

// Puts each message in the first round that is free at both its ends.
std::optional<std::vector<Round>> FirstFit(absl::Span<const Message> messages, int64_t device_count,
                                           int64_t most_rounds) {
  std::vector<uint64_t> sends(device_count);
  std::vector<uint64_t> receives(device_count);
  std::vector<Round> rounds;
  for (const Message& message : messages) {
    const int round = std::countr_one(sends[message.sender] | receives[message.receiver]);
    if (round >= std::min<int64_t>(most_rounds, 64)) return std::nullopt;
    if (round == std::ssize(rounds)) rounds.emplace_back();
    rounds[round].push_back(message);
    sends[message.sender] |= uint64_t{1} << round;
    receives[message.receiver] |= uint64_t{1} << round;
  }
  return rounds;
}

// König's construction. An *end* is a device as a sender, or a device as a receiver.
class Colouring {
 public:
  Colouring(absl::Span<const Message> messages, int64_t device_count)
      : messages_(messages),
        device_count_(device_count),
        round_count_(HeaviestLoad(messages, device_count, [](const Message&) { return 1; })),
        slots_(2 * device_count * round_count_, kFree) {}

  std::vector<Round> Run() && {
    for (int32_t message = 0; message < std::ssize(messages_); ++message) Add(message);
    std::vector<Round> rounds(round_count_);
    for (int64_t round = 0; round < round_count_; ++round) {
      for (int64_t sender = 0; sender < device_count_; ++sender) {
        if (Slot(sender, round) != kFree) rounds[round].push_back(messages_[Slot(sender, round)]);
      }
      SortLongestFirst(rounds[round]);
    }
    return rounds;
  }

 private:
  static constexpr int32_t kFree = -1;

  int32_t& Slot(int64_t end, int64_t round) { return slots_[end * round_count_ + round]; }
  std::array<int64_t, 2> Ends(int32_t message) const {
    return {messages_[message].sender, device_count_ + messages_[message].receiver};
  }
  int64_t FirstFree(int64_t end) {
    int64_t round = 0;
    while (Slot(end, round) != kFree) ++round;
    return round;
  }

  void Add(int32_t message) {
    const auto [sender, receiver] = Ends(message);
    int64_t round = FirstFree(sender);
    const int64_t other = FirstFree(receiver);
    if (Slot(sender, other) == kFree) {
      round = other;
    } else {
      Swap(receiver, round, other);
    }
    Slot(sender, round) = Slot(receiver, round) = message;
  }

  // Frees the round `taken` at a receiver where `free` is free, by swapping the two along the path
  // that alternates between them. The path enters senders by `taken`, so it misses any sender that
  // has that round free.
  void Swap(int64_t end, int64_t taken, int64_t free) {
    while (true) {
      const int32_t message = Slot(end, taken);
      std::swap(Slot(end, taken), Slot(end, free));
      if (message == kFree) return;
      const auto [sender, receiver] = Ends(message);
      end = end == sender ? receiver : sender;
      std::swap(taken, free);
    }
  }

  const absl::Span<const Message> messages_;
  const int64_t device_count_;
  const int64_t round_count_;
  std::vector<int32_t> slots_;  // The message of each end in each round.
};

// The longest lengths, and then the one that divides all. `messages` are sorted.
std::vector<int64_t> LengthsToCutAt(absl::Span<const Message> messages) {
  std::vector<int64_t> lengths;
  int64_t divisor = 0;
  for (const Message& message : messages) {
    divisor = std::gcd(divisor, message.length);
    if (lengths.size() < kLengthsTried && (lengths.empty() || message.length < lengths.back()))
      lengths.push_back(message.length);
  }
  if (divisor < lengths.back()) lengths.push_back(divisor);
  return lengths;
}

std::vector<Message> CutAt(absl::Span<const Message> messages, int64_t length) {
  std::vector<Message> parts;
  for (Message rest : messages) {
    for (; rest.length > 0; rest.offset += length, rest.length -= length)
      parts.push_back({rest.sender, rest.receiver, rest.offset, std::min(rest.length, length)});
  }
  SortLongestFirst(parts);
  return parts;
}

}  // namespace

std::vector<Round> FewestRounds(absl::Span<const Message> messages, int64_t device_count) {
  return Colouring(messages, device_count).Run();
}

std::optional<std::vector<Round>> CheapRounds(std::vector<Message> messages, int64_t device_count,
                                              int64_t most_rounds) {
  SortLongestFirst(messages);
  std::optional<std::vector<Round>> best = FirstFit(messages, device_count, most_rounds);
  if (messages.empty() || std::ssize(messages) > kMostColoured) return best;
  const auto rounds_if_cut_at = [&](int64_t length) {
    return HeaviestLoad(messages, device_count,
                        [&](const Message& m) { return CeilDivide(m.length, length); });
  };
  const auto offer = [&](std::optional<std::vector<Round>> rounds) {
    if (rounds && (!best || std::pair(ReceivedLength(*rounds), rounds->size()) <
                                std::pair(ReceivedLength(*best), best->size()))) {
      best = std::move(rounds);
    }
  };
  const int64_t least =
      HeaviestLoad(messages, device_count, [](const Message& m) { return m.length; });
  // Each permute has a latency, so cutting may at most double their number.
  most_rounds = std::min(most_rounds, 2 * rounds_if_cut_at(messages.front().length));
  for (const int64_t length : LengthsToCutAt(messages)) {
    if ((best && ReceivedLength(*best) == least) || rounds_if_cut_at(length) > most_rounds) break;
    const std::vector<Message> parts = CutAt(messages, length);
    if (std::ssize(parts) > kMostColoured) break;
    offer(FirstFit(parts, device_count, most_rounds));
    offer(FewestRounds(parts, device_count));
  }
  return best;
}

int64_t ReceivedLength(absl::Span<const Round> rounds) {
  int64_t length = 0;
  for (const Round& round : rounds) length += round.front().length;
  return length;
}

}  // namespace shardc
