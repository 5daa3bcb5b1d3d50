#include <gtest/gtest.h>

#include <algorithm>
#include <cstdint>
#include <optional>
#include <random>
#include <set>
#include <tuple>
#include <vector>

#include "core/ops/local/exchange.h"

namespace shardc {
namespace {

// The sender, receiver and offset of each element.
using Elements = std::multiset<std::tuple<int32_t, int32_t, int64_t>>;

Elements ElementsOf(absl::Span<const Message> messages) {
  Elements elements;
  for (const Message& message : messages) {
    for (int64_t i = 0; i < message.length; ++i)
      elements.emplace(message.sender, message.receiver, message.offset + i);
  }
  return elements;
}

void ExpectPermutesOf(absl::Span<const Message> messages, absl::Span<const Round> rounds) {
  std::vector<Message> all;
  for (const Round& round : rounds) {
    std::set<int32_t> senders;
    std::set<int32_t> receivers;
    for (const Message& message : round) {
      EXPECT_TRUE(senders.insert(message.sender).second);
      EXPECT_TRUE(receivers.insert(message.receiver).second);
      EXPECT_LE(message.length, round.front().length);
      all.push_back(message);
    }
  }
  EXPECT_EQ(ElementsOf(all), ElementsOf(messages));
}

TEST(Rounds, AreAsManyAsTheBusiestDeviceHasMessages) {
  std::mt19937 random(1);
  for (int trial = 0; trial < 300; ++trial) {
    const int32_t devices = 2 + trial % 9;
    std::vector<Message> messages(1 + random() % 60);
    std::vector<int64_t> sent(devices);
    std::vector<int64_t> received(devices);
    for (Message& message : messages) {
      message = {.sender = static_cast<int32_t>(random() % devices),
                 .receiver = static_cast<int32_t>(random() % devices),
                 .offset = static_cast<int64_t>(random() % 100),
                 .length = 1 + static_cast<int64_t>(random() % 7)};
      ++sent[message.sender];
      ++received[message.receiver];
    }
    const std::vector<Round> fewest = FewestRounds(messages, devices);
    EXPECT_EQ(std::ssize(fewest), std::max(std::ranges::max(sent), std::ranges::max(received)));
    ExpectPermutesOf(messages, fewest);
    ExpectPermutesOf(messages, CheapRounds(messages, devices, 64).value_or(std::vector<Round>()));
  }
}

TEST(Rounds, CutALongMessageToFillThoseOfShortOnes) {
  const std::vector<Message> messages = {{0, 1, 0, 6}, {1, 0, 0, 2}, {2, 0, 0, 2}, {3, 0, 0, 2}};
  EXPECT_EQ(ReceivedLength(CheapRounds(messages, 4, 32).value_or(std::vector<Round>())), 6);
  EXPECT_FALSE(CheapRounds(messages, 4, 2).has_value());
}

}  // namespace
}  // namespace shardc
