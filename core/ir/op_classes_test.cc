#include "core/ir/op_classes.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cstdint>
#include <vector>

#include "core/formats/read.h"

namespace shardc {
namespace {

TEST(OpClasses, TellsOpsApartByKindAttributesAndTypes) {
  Context context;
  const Program program = ReadText(R"(
    func.func @main(%a: tensor<4x4xf32>, %b: tensor<4x4xf32>, %c: tensor<4x4xbf16>) {
      %0 = stablehlo.add %a, %b : tensor<4x4xf32>
      %1 = stablehlo.add %0, %a : tensor<4x4xf32>
      %2 = stablehlo.multiply %a, %b : tensor<4x4xf32>
      %3 = stablehlo.add %c, %c : tensor<4x4xbf16>
      %4 = stablehlo.reverse %a, dims = [0] : tensor<4x4xf32>
      %5 = stablehlo.reverse %a, dims = [1] : tensor<4x4xf32>
      %6 = stablehlo.convert %a : (tensor<4x4xf32>) -> tensor<4x4xf16>
      %7 = stablehlo.convert %c : (tensor<4x4xbf16>) -> tensor<4x4xf16>
      %8 = stablehlo.clamp %a, %b, %0 : tensor<4x4xf32>
      %9 = stablehlo.clamp %1, %b, %a : tensor<4x4xf32>
      return })",
                                   context)
                              .value();
  const OpClasses classes(program);
  std::vector<int32_t> numbers;
  for (const OpId op : program.main().ops) numbers.push_back(classes.of(op).index());
  EXPECT_THAT(numbers, testing::ElementsAre(0, 0, 1, 2, 3, 4, 5, 6, 7, 7));
  EXPECT_EQ(classes.first(OpClassId(7)), program.main().ops[8]);
}

}  // namespace
}  // namespace shardc
