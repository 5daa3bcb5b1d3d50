#include "core/report/page.h"

#include <string>
#include <string_view>

#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/types/span.h"
#include "core/base/sha256.h"

namespace shardc::report {
namespace {

constexpr unsigned char kPage[] = {
#include "core/report/page.inc"
};
constexpr unsigned char kStyle[] = {
#include "core/report/style.inc"
};
constexpr unsigned char kScript[] = {
#include "core/report/script.inc"
};

std::string_view AsText(absl::Span<const unsigned char> bytes) {
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

// As a Content-Security-Policy names what it allows.
std::string HashOf(absl::Span<const unsigned char> bytes) {
  return absl::StrCat("sha256-", absl::Base64Escape(Sha256().Add(AsText(bytes)).Finish()));
}

}  // namespace

std::string Page(std::string_view data) {
  // One pass, so that nothing within the data is taken for a placeholder.
  return absl::StrReplaceAll(AsText(kPage), {{"{{style}}", AsText(kStyle)},
                                             {"{{style hash}}", HashOf(kStyle)},
                                             {"{{script}}", AsText(kScript)},
                                             {"{{script hash}}", HashOf(kScript)},
                                             {"{{data}}", data}});
}

}  // namespace shardc::report
