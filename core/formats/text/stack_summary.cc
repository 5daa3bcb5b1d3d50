#include "core/formats/text/stack_summary.h"

#include <algorithm>
#include <cstddef>
#include <optional>
#include <string_view>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "core/ir/origins.h"

namespace shardc {
namespace {

// These keep the text of all summaries in proportion to the program's.
constexpr size_t kMostClasses = 8;
constexpr size_t kLongestClass = 64;

// "Decoder" for "Decoder.run.<locals>.body". Python's classes start with a capital.
std::string_view ClassOf(std::string_view function) {
  const size_t last_dot = function.rfind('.');
  if (last_dot == std::string_view::npos) return "";
  std::string_view found;
  for (const std::string_view name : absl::StrSplit(function.substr(0, last_dot), '.')) {
    const std::string_view bare = absl::StripPrefix(name, "_");
    if (!bare.empty() && absl::ascii_isupper(bare[0]) && name.size() <= kLongestClass) found = name;
  }
  return found;
}

}  // namespace

const StackSummarizer::FrameFacts& StackSummarizer::FactsOf(CallStackId frame) {
  std::optional<FrameFacts>& facts = frames_[frame];
  if (facts.has_value()) return *facts;
  const CallStack& call = tables_.call_stacks()[frame];
  const CodeOwner owner = owners_.Of(call.file);
  // Of a framework, only the layers are parts of a model.
  const bool of_model = owner > CodeOwner::kFramework ||
                        (owner == CodeOwner::kFramework && absl::StrContains(call.file, "/nn/"));
  const std::string_view name = call.function.substr(call.function.rfind('.') + 1);
  return facts.emplace(FrameFacts{.owner = owner,
                                  .traced = !name.empty() && name == traced_function_,
                                  .class_name = of_model ? ClassOf(call.function) : ""});
}

StackSummarizer::Summary StackSummarizer::SummaryOf(CallStackId stack) {
  std::vector<CallStackId> frames = FramesOf(tables_, stack);
  const auto traced = std::find_if(frames.rbegin(), frames.rend(),
                                   [&](CallStackId frame) { return FactsOf(frame).traced; });
  // If a library's function is what was traced, the user's line is the one that called it.
  const auto of_model = [&](CallStackId frame) {
    return FactsOf(frame).owner > CodeOwner::kFramework;
  };
  if (traced != frames.rend() && std::any_of(traced, frames.rend(), of_model))
    frames.erase(traced.base(), frames.end());

  Summary summary;
  std::vector<std::string_view> classes;
  for (const CallStackId frame : frames) {
    const FrameFacts& facts = FactsOf(frame);
    if (!summary.best_frame.valid() || facts.owner > FactsOf(summary.best_frame).owner)
      summary.best_frame = frame;
    if (!facts.class_name.empty() && classes.size() < kMostClasses &&
        std::ranges::find(classes, facts.class_name) == classes.end()) {
      classes.push_back(facts.class_name);
    }
  }
  if (!classes.empty())
    summary.classes = tables_.Keep(absl::StrJoin(classes.rbegin(), classes.rend(), "/"));
  return summary;
}

void StackSummarizer::Summarize(Origin& origin) {
  if (!origin.stack.valid()) return;
  std::optional<Summary>& summary = summaries_[origin.stack];
  if (!summary.has_value()) summary = SummaryOf(origin.stack);
  origin.classes = summary->classes;
  if (!summary->best_frame.valid()) return;
  const CallStack& best = tables_.call_stacks()[summary->best_frame];
  origin.file = best.file;
  origin.line = best.line;
  origin.column = best.column;
}

}  // namespace shardc
