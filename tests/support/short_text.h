// Lets a test write a program in a few lines, and expect one in a few words.
#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "core/ir/program.h"
#include "core/ops/table.h"

namespace shardc {

// `function` is what follows "func.func @main". The mesh is @m, with x=4.
inline std::string ExpandShortText(std::string_view function) {
  return absl::StrReplaceAll(
      absl::StrCat("sdy.mesh @m = <[\"x\"=4]>\nfunc.func @main", function),
      {{"$M", "tensor<8x8xf32>"},
       {"$V", "tensor<8xf32>"},
       {"$F", "tensor<f32>"},
       {"$I", "tensor<i32>"},
       {"$B", "tensor<i1>"},
       {"$SPLIT", R"({sdy.sharding = #sdy.sharding<@m, [{"x"}]>})"},
       {"$ROWS", R"({sdy.sharding = #sdy.sharding<@m, [{"x"}, {}]>})"},
       {"$COLUMNS", R"({sdy.sharding = #sdy.sharding<@m, [{}, {"x"}]>})"},
       {"$WHOLE", R"({sdy.sharding = #sdy.sharding<@m, [{}, {}]>})"},
       {"$DOT",
        "contracting_dims = [1] x [0] : (tensor<8x8xf32>, tensor<8x8xf32>) -> tensor<8x8xf32>"}});
}

// The names of main's ops in order, with the ops of each region in braces, as in
// "all_gather while{compare}{add}". Those that `starred` accepts get a star.
inline std::string OutlineOps(const Program& program,
                              const std::function<bool(const OpView&)>& starred = nullptr) {
  const auto outline = [&](const auto& self, RegionId region) -> std::string {
    std::vector<std::string> words;
    for (const OpId id : program.region(region).ops) {
      const OpView op = program.op(id);
      const std::string_view name = op.kind() == OpKind::kCollective
                                        ? CollectiveName(op.collective().kind)
                                        : Info(op.kind()).name;
      std::string& word = words.emplace_back(name.substr(name.find('.') + 1));
      if (starred && starred(op)) word += "*";
      for (const RegionId inner : op.regions()) absl::StrAppend(&word, "{", self(self, inner), "}");
    }
    return absl::StrJoin(words, " ");
  };
  return outline(outline, program.interface().main);
}

}  // namespace shardc
