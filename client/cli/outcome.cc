#include "client/cli/outcome.h"

#include <algorithm>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/strip.h"
#include "client/cli/diff_output.h"
#include "client/cli/json.h"
#include "client/cli/table.h"
#include "client/cli/text_diagnostics.h"

namespace shardc::client {
namespace {

v1::Diagnostic AsError(const v1::Violation& violation) {
  v1::Diagnostic error;
  error.set_severity(v1::SEVERITY_ERROR);
  error.set_code(violation.code());
  error.set_cause(violation.cause());
  error.set_fix(violation.fix());
  return error;
}

std::string_view NameOf(const Outcome& outcome) {
  return outcome.path.empty() || outcome.path == "-" ? outcome.file : outcome.path;
}

std::string Advice(const v1::Diagnostic& diagnostic) {
  return Escaped(
      absl::StrCat(diagnostic.cause(), diagnostic.fix().empty() ? "" : "; ", diagnostic.fix()));
}

std::string MarkdownItem(const Outcome& outcome, const v1::Diagnostic& diagnostic) {
  const std::string text = FormatDiagnostic(outcome.file, diagnostic);
  return absl::StrCat("- ", CodeSpan(std::string_view(text).substr(0, text.find('\n'))), "\n");
}

// It points at the user's own code if the program says where that is, and else at the program.
std::string Annotation(const Outcome& outcome, const v1::Diagnostic& diagnostic,
                       std::string_view details) {
  const auto property = [](std::string_view text) {
    return absl::StrReplaceAll(Escaped(text), {{"%", "%25"}, {":", "%3A"}, {",", "%2C"}});
  };
  const v1::Location& location = diagnostic.location();
  std::string place = absl::StrCat("file=", property(outcome.file));
  if (const v1::Origin& origin = location.origin(); !origin.file().empty() && origin.line() > 0) {
    place = absl::StrCat("file=", property(origin.file()), ",line=", origin.line());
  } else if (outcome.file == absl::StrCat(outcome.path, "(program.text)")) {
    place = absl::StrCat("file=", property(outcome.path));  // Lines count within a string.
  } else if (location.line() > 0) {
    absl::StrAppend(&place, ",line=", location.line(), ",col=", location.column());
  }
  const std::string message = absl::StrCat(Advice(diagnostic), details.empty() ? "" : "\n\n",
                                           absl::StripSuffix(details, "\n"));
  return absl::StrCat(diagnostic.severity() == v1::SEVERITY_WARNING ? "::warning " : "::error ",
                      place, ",title=", property("shardc " + diagnostic.code()),
                      "::", absl::StrReplaceAll(message, {{"%", "%25"}, {"\n", "%0A"}}), "\n");
}

// Takes escaped text. XML has no way to write the last two characters.
std::string AsXml(std::string_view text) {
  return absl::StrReplaceAll(text, {{"&", "&amp;"},
                                    {"<", "&lt;"},
                                    {">", "&gt;"},
                                    {"\"", "&quot;"},
                                    {"\uFFFE", "\\ufffe"},
                                    {"\uFFFF", "\\uffff"}});
}

std::string XmlElement(std::string_view name, std::string_view attributes, std::string_view text) {
  if (text.empty()) return "";
  return absl::StrCat("      <", name, attributes, ">", AsXml(text), "</", name, ">\n");
}

std::string TestCase(std::string_view suite, const Outcome& outcome, bool all) {
  std::string xml = absl::StrCat("    <testcase classname=\"", suite, "\" name=\"",
                                 AsXml(Escaped(NameOf(outcome))), "\">\n");
  if (!outcome.acceptable()) {
    const v1::Diagnostic first =
        outcome.error.has_value() ? *outcome.error : AsError(outcome.violations.front());
    xml += XmlElement(outcome.error.has_value() ? "error" : "failure",
                      absl::StrCat(" type=\"", AsXml(Escaped(first.code())), "\" message=\"",
                                   AsXml(Advice(first)), "\""),
                      FailureText(outcome, all));
  }
  std::string warnings;
  for (const v1::Diagnostic& each : outcome.warnings)
    warnings += FormatDiagnostic(outcome.file, each);
  return absl::StrCat(xml, XmlElement("system-out", "", outcome.text),
                      XmlElement("system-err", "", warnings), "    </testcase>\n");
}

}  // namespace

std::string FailureText(const Outcome& outcome, bool all) {
  if (outcome.code == kWrongUsage) {
    return absl::StrCat("shardc: error: ", Advice(*outcome.error), "\n");
  }
  if (outcome.error.has_value()) return FormatDiagnostic(outcome.file, *outcome.error);
  std::string text;
  for (const v1::Violation& violation : outcome.violations) {
    absl::StrAppend(&text, FormatDiagnostic(outcome.file, AsError(violation)),
                    violation.has_diff() ? "\n" + DiffText(violation.diff(), all) : "");
  }
  return text;
}

std::string OutcomeJson(Outcome&& outcome, bool with_file) {
  constexpr int kEveryDepth = 100;
  JsonWriter json(kEveryDepth);
  json.BeginObject();
  if (outcome.error.has_value()) {
    if (!outcome.path.empty()) json.Key("file").Text(outcome.path);
    if (outcome.file != "shardc") json.Key("error_in").Text(outcome.file);
    json.Key("exit_code").Integer(outcome.code);
    json.Key("diagnostics").BeginList().Message(*outcome.error).End().End();
    return std::move(json).Finish();
  }
  const bool with_violations = !outcome.text_has_violations && !outcome.violations.empty();
  if (!with_file && !with_violations) return std::move(outcome.text);
  if (with_file) json.Key("file").Text(outcome.path);
  if (with_violations) {
    json.Key("violations").BeginList();
    for (const v1::Violation& violation : outcome.violations) json.Message(violation);
    json.End();
  }
  // The keys of the reply follow in the same object.
  return absl::StrCat(json.text(), ",", absl::StripPrefix(outcome.text, "{"));
}

std::string OutcomeMarkdown(const Outcome& outcome) {
  const char* verdict = outcome.error.has_value() ? "error"
                        : outcome.acceptable()    ? "ok"
                                                  : "failed";
  std::vector<std::string> parts = {
      absl::StrCat("### ", CodeSpan(Escaped(NameOf(outcome))), ": ", verdict, "\n")};
  std::string items = outcome.error.has_value() ? MarkdownItem(outcome, *outcome.error) : "";
  for (const v1::Violation& each : outcome.violations)
    items += MarkdownItem(outcome, AsError(each));
  for (const v1::Diagnostic& each : outcome.warnings) items += MarkdownItem(outcome, each);
  if (!items.empty()) parts.push_back(items);
  if (!outcome.text.empty()) parts.push_back(outcome.text);
  return absl::StrJoin(parts, "\n") + "\n";
}

std::string GitHubAnnotations(const Outcome& outcome, bool all) {
  std::string lines;
  for (const v1::Diagnostic& warning : outcome.warnings) lines += Annotation(outcome, warning, "");
  for (const v1::Violation& violation : outcome.violations) {
    lines += Annotation(outcome, AsError(violation),
                        violation.has_diff() ? DiffText(violation.diff(), all) : "");
  }
  return outcome.error.has_value() ? lines + Annotation(outcome, *outcome.error, "") : lines;
}

std::string JUnit(std::string_view command, absl::Span<const Outcome> outcomes, bool all) {
  const auto errors =
      std::ranges::count_if(outcomes, [](const Outcome& each) { return each.error.has_value(); });
  const auto passed = std::ranges::count_if(outcomes, &Outcome::acceptable);
  const std::string suite = absl::StrCat("shardc.", command);
  std::string xml =
      absl::StrCat("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n  <testsuite name=\"",
                   suite, "\" tests=\"", outcomes.size(), "\" failures=\"",
                   std::ssize(outcomes) - passed - errors, "\" errors=\"", errors, "\">\n");
  for (const Outcome& outcome : outcomes) xml += TestCase(suite, outcome, all);
  return xml + "  </testsuite>\n</testsuites>\n";
}

}  // namespace shardc::client
