#include "core/base/key_table.h"

#include <cstdint>

#include "gtest/gtest.h"

namespace shardc {
namespace {

TEST(KeyTable, NumbersKeysInOrderOfFirstAppearance) {
  KeyTable keys;
  for (const bool first : {true, false}) {
    for (int32_t i = 0; i < 1000; ++i) {
      const auto [number, is_new] = keys.Insert({i % 7, -i});
      EXPECT_EQ(number, i);
      EXPECT_EQ(is_new, first);
    }
  }
  EXPECT_EQ(keys.size(), 1000);
}

TEST(KeyTable, TellsAKeyFromItsPrefix) {
  KeyTable keys;
  EXPECT_EQ(keys.Insert({0, 0}).number, 0);
  EXPECT_EQ(keys.Insert({0}).number, 1);
  EXPECT_EQ(keys.Insert({}).number, 2);
  EXPECT_EQ(keys.Insert({0}).number, 1);
}

}  // namespace
}  // namespace shardc
