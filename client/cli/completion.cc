// shardc completion: scripts for shells, written from the tables of commands and flags.
#include <algorithm>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "absl/strings/substitute.h"
#include "client/cli/commands.h"
#include "client/cli/files.h"
#include "client/cli/run.h"
#include "core/base/status_macros.h"

namespace shardc::client {
namespace {

// What may stand in one place of a command line.
struct Choices {
  std::string words;  // With spaces between them.
  bool files = false;
};

struct FlagEntry {
  std::string_view name;
  std::string help;
  bool takes_value = false;
  Choices values;
};

struct CommandEntry {
  std::string_view name;
  std::string_view summary;
  Choices operands;
  std::vector<FlagEntry> flags;
};

// Reads what help calls a value: "text|json" lists words, and FILE and DIR stand for paths.
Choices ChoicesOf(std::string_view value) {
  Choices choices;
  Words words;
  for (const std::string_view part : absl::StrSplit(value, '|', absl::SkipEmpty())) {
    choices.files |= part == "FILE" || part == "DIR";
    if (std::ranges::all_of(part, absl::ascii_islower)) words.push_back(part);
  }
  choices.words = absl::StrJoin(words, " ");
  return choices;
}

CommandEntry Describe(const Command& command, const std::string& profiles) {
  CommandEntry entry{.name = command.name, .summary = command.summary};
  if (!command.operands.empty()) entry.operands = ChoicesOf(command.operands.front());
  entry.operands.files =
      command.takes_file || (!command.operands.empty() && entry.operands.words.empty());
  Invocation unused;
  for (const Flag& flag : FlagsOf(command, unused)) {
    entry.flags.push_back({flag.name, flag.help, !flag.value.empty(), ChoicesOf(flag.value)});
    if (flag.name == "--hardware") entry.flags.back().values.words = profiles;
  }
  entry.flags.push_back({.name = "--help", .help = "list the flags"});
  return entry;
}

// In single quotes, as all three shells read them.
std::string Quoted(std::string_view text) {
  return absl::StrCat("'", absl::StrReplaceAll(text, {{"'", R"('\'')"}}), "'");
}

// Bash splits --flag=value into three words, and names the first of them as the previous one only
// until the value is begun.
constexpr std::string_view kBash = R"(# Completion of shardc for bash.
_shardc() {
  local word=$$2 previous=$$3 words='' files='' flags=''
  if [[ $$previous == = ]]; then previous=$${COMP_WORDS[COMP_CWORD - 2]}; fi
  if ((COMP_CWORD == 1)); then
    words='$0 --help --version'
  else
    case $${COMP_WORDS[1]} in
$1    esac
    if [[ $$word == -* ]]; then words=$$flags files=''; fi
  fi
  mapfile -t COMPREPLY < <(
    compgen -W "$$words" -- "$$word"
    if [[ -n $$files ]]; then compgen -f -- "$$word"; fi
  )
}
complete -o filenames -F _shardc shardc
)";

std::string BashChoices(const Choices& choices) {
  return absl::StrCat("words=", Quoted(choices.words), choices.files ? " files=yes" : "", " ;;\n");
}

std::string Bash(const std::vector<CommandEntry>& commands) {
  Words names;
  std::string cases;
  for (const CommandEntry& command : commands) {
    names.push_back(command.name);
    Words flags;
    absl::StrAppend(&cases, "      ", command.name, ")\n        case $previous in\n");
    for (const FlagEntry& flag : command.flags) {
      flags.push_back(flag.name);
      if (!flag.takes_value) continue;
      absl::StrAppend(&cases, "          ", flag.name, ") ", BashChoices(flag.values));
    }
    absl::StrAppend(&cases, "          *) flags=", Quoted(absl::StrJoin(flags, " ")), " ",
                    BashChoices(command.operands), "        esac\n        ;;\n");
  }
  return absl::Substitute(kBash, absl::StrJoin(names, " "), cases);
}

// It works both when it is sourced and when it is found on fpath.
constexpr std::string_view kZsh = R"(#compdef shardc
_shardc() {
  if ((CURRENT == 2)); then
    local -a subcommands=(
$0    )
    _describe command subcommands
    return
  fi
  shift words
  ((CURRENT--))
  case $$words[1] in
$1  esac
}
if [[ $$funcstack[1] == _shardc ]]; then _shardc "$$@"; else compdef _shardc shardc; fi
)";

std::string ZshAction(const Choices& choices) {
  if (choices.words.empty()) return choices.files ? "_files" : " ";
  return choices.files ? absl::StrCat("{compadd ", choices.words, "; _files}")
                       : absl::StrCat("(", choices.words, ")");
}

std::string Zsh(const std::vector<CommandEntry>& commands) {
  std::string names;
  std::string cases;
  for (const CommandEntry& command : commands) {
    absl::StrAppend(&names, "      ", Quoted(absl::StrCat(command.name, ":", command.summary)),
                    "\n");
    absl::StrAppend(&cases, "    ", command.name, ")\n      _arguments \\\n");
    for (const FlagEntry& flag : command.flags) {
      const std::string help = absl::StrReplaceAll(flag.help, {{"[", "\\["}, {"]", "\\]"}});
      const bool joins = flag.takes_value && flag.name.starts_with("--");
      std::string spec = absl::StrCat("*", flag.name, joins ? "=[" : "[", help, "]");
      if (flag.takes_value) absl::StrAppend(&spec, ":value:", ZshAction(flag.values));
      absl::StrAppend(&cases, "        ", Quoted(spec), " \\\n");
    }
    absl::StrAppend(&cases, "        ", Quoted("*:operand:" + ZshAction(command.operands)),
                    "\n      ;;\n");
  }
  return absl::Substitute(kZsh, names, cases);
}

std::string FishChoices(const Choices& choices) {
  return absl::StrCat(choices.files ? " -F" : " -f",
                      choices.words.empty() ? "" : " -a " + Quoted(choices.words));
}

std::string Fish(const std::vector<CommandEntry>& commands) {
  std::string script = "# Completion of shardc for fish.\n";
  for (const CommandEntry& command : commands) {
    const std::string start =
        absl::StrCat("complete -c shardc -n '__fish_seen_subcommand_from ", command.name, "'");
    absl::StrAppend(&script, "complete -c shardc -n __fish_use_subcommand -f -a ", command.name,
                    " -d ", Quoted(command.summary), "\n", start, FishChoices(command.operands),
                    "\n");
    for (const FlagEntry& flag : command.flags) {
      const bool is_long = flag.name.starts_with("--");
      absl::StrAppend(&script, start, is_long ? " -l " : " -s ", flag.name.substr(is_long ? 2 : 1),
                      flag.takes_value ? " -r" + FishChoices(flag.values) : "", " -d ",
                      Quoted(flag.help), "\n");
    }
  }
  return script;
}

absl::StatusOr<Output> WriteScript(Job& job) {
  // A script that runs when a shell starts must not wait for a server.
  v1::GetCapabilitiesResponse capabilities;
  RETURN_IF_ERROR(Client::InProcess()->GetCapabilities(capabilities));
  Words profiles;
  for (const v1::Hardware& profile : capabilities.hardware()) profiles.push_back(profile.name());
  std::vector<CommandEntry> commands;
  for (const Command& command : Commands()) {
    commands.push_back(Describe(command, absl::StrJoin(profiles, " ")));
  }
  const std::string_view shell = job.operands.front();
  if (shell == "bash") return Output{.text = Bash(commands)};
  if (shell == "zsh") return Output{.text = Zsh(commands)};
  if (shell == "fish") return Output{.text = Fish(commands)};
  return UsageError(absl::StrCat("unknown shell `", shell, "`"), "choose bash, zsh or fish");
}

}  // namespace

Command CompletionCommand() {
  return {.name = "completion",
          .summary = "Print a script that completes shardc's commands and flags in a shell",
          .examples =
              "  source <(shardc completion bash)\n"
              "  shardc completion fish -o ~/.config/fish/completions/shardc.fish\n",
          .takes_file = false,
          .operands = {"bash|zsh|fish"},
          .formats = {"text"},
          .flags = [](Settings&) { return std::vector<Flag>(); },
          .run = WriteScript};
}

}  // namespace shardc::client
