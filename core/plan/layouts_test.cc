#include "core/plan/layouts.h"

#include <gtest/gtest.h>

#include <string>

#include "core/plan/choices.h"
#include "tests/support/corpus.h"
#include "tests/support/plan_text.h"

namespace shardc {
namespace {

// A choice may have been worked out for another op of the family. It must suit this one too.
void ExpectToSuit(const Choices& choices, ChoiceId id, const Tables& tables) {
  const Choice& choice = choices[id];
  const LayoutSpace& space = choices.space(choice.space);
  OpLayout legal = choice.layout;
  space.Legalize(legal);
  EXPECT_TRUE(legal == choice.layout);
  for (int tensor = 0; tensor < space.tensor_count(); ++tensor)
    EXPECT_TRUE(tables[choice.shardings[tensor]] == space.ShardingOf(choice.layout, tensor));
}

TEST(Layouts, AFamilyGivesEachOpWhatItsOwnRuleWould) {
  int checked = 0;
  for (const std::string& path : CorpusPaths()) {
    SCOPED_TRACE(path);
    Context context;
    const std::string text = FileText(path);
    const Program program = ReadText(text, context).value();
    const Propagation propagation = Propagate(program, context).value();
    Choices choices(program);
    for (const OpId op : program.op_ids()) {
      const SpaceId id = choices.SpaceOf(op);
      if (!id.valid() || program.op(op).result_count() == 0) continue;
      const LayoutSpace& space = choices.space(id);
      const ShardingId sharding = propagation.values[program.op(op).result()];
      const int64_t before = choices.size();
      const ChoiceId given = choices.Giving(id, sharding);
      if (choices.size() == before) continue;
      EXPECT_TRUE(choices[given].layout ==
                  space.Project(space.operand_count(), program.tables()[sharding]));
      for (const ChoiceId moved : choices.Moving(given, choices[given].layout.SplitAxes())) {
        ExpectToSuit(choices, moved, program.tables());
        ++checked;
      }
    }
  }
  EXPECT_GT(checked, 1000);
}

TEST(Layouts, SizesThatSplitAlikeShareAFamily) {
  Context context;
  const Program program = ReadText(R"(sdy.mesh @m = <["x"=2, "y"=4]>
    func.func @main(%a: tensor<16xf32>, %b: tensor<64xbf16>, %c: tensor<12xf32>, %d: tensor<4xf32>) {
      %0 = stablehlo.tanh %a : tensor<16xf32>
      %1 = stablehlo.exponential %b : tensor<64xbf16>
      %2 = stablehlo.tanh %c : tensor<12xf32>
      %3 = stablehlo.tanh %d : tensor<4xf32>
      return })",
                                   context)
                              .value();
  Choices choices(program);
  Layouts layouts(program.tables());
  const auto family = [&](int op) {
    return layouts.FamilyOf(choices.space(choices.SpaceOf(OpId(op)))).index();
  };
  EXPECT_EQ(family(0), family(1));
  EXPECT_NE(family(0), family(2));  // 8 does not divide 12.
  EXPECT_NE(family(2), family(3));  // 4 elements are too few for 8 devices.
}

}  // namespace
}  // namespace shardc
