#include "core/cost/op_facts.h"

#include <gtest/gtest.h>

#include <string>
#include <vector>

#include "core/formats/read.h"
#include "tests/support/short_text.h"

namespace shardc {
namespace {

TEST(ProgramFacts, GiveEachOpItsOwnWork) {
  const std::string text = ExpandShortText(R"((%a: $M, %v: $V) -> ($M, $V) {
    %p = stablehlo.dot_general %a, %a, $DOT
    %q = stablehlo.dot_general %p, %a, $DOT
    %r = stablehlo.tanh %q : $M
    %s = stablehlo.tanh %v : $V
    %t = stablehlo.custom_call @unknown(%s) : ($V) -> $V
    return %r, %t : $M, $V })");
  Context context;
  const Program program = ReadText(text, context).value();
  const ProgramFacts facts(program);
  const std::vector<OpId>& ops = program.main().ops;
  EXPECT_EQ(&facts[ops[0]], &facts[ops[1]]);
  EXPECT_EQ(facts.FlopsOf(ops[1]).value, 2 * 8 * 8 * 8);
  EXPECT_EQ(facts.ElementsOf(ops[2]).value, 64);
  EXPECT_EQ(facts.ElementsOf(ops[3]).value, 8);
  EXPECT_TRUE(facts[ops[4]].has_own_work);
  EXPECT_FALSE(facts.FlopsOf(ops[4]).exact);
  EXPECT_TRUE(facts.HasOp(OpKind::kTanh));
  EXPECT_FALSE(facts.HasOp(OpKind::kWhile));
}

}  // namespace
}  // namespace shardc
