#include "core/base/decode.h"

#include <zlib-ng.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "core/base/diagnostic.h"
#include "core/base/limits.h"
#include "core/base/pace.h"
#include "core/base/status_macros.h"

namespace shardc {
namespace {

using namespace std::string_view_literals;

constexpr std::string_view kGzipMagic = "\x1f\x8b";
constexpr std::string_view kUtf8Mark = "\xEF\xBB\xBF";
// Deflate cannot shrink anything by more than this factor.
constexpr size_t kBestRatio = 1032;

absl::Status TooLarge(const Limits& limits) {
  return OverLimit("REQUEST_TOO_LARGE",
                   absl::StrCat("the program's text is longer than the limit of ",
                                limits.max_request_bytes, " bytes"),
                   "pass large constants as arguments, or raise --max-request-bytes");
}

// The size that the last member states. It is only a first guess: the file may lie.
size_t StatedSize(std::string_view gzip) {
  size_t size = 0;
  for (size_t i = 1; i <= std::min<size_t>(4, gzip.size()); ++i) {
    size = size << 8 | static_cast<uint8_t>(gzip[gzip.size() - i]);
  }
  return std::min(size, gzip.size() * kBestRatio);
}

// A file may hold several members, whose contents follow one another.
absl::StatusOr<std::string> Gunzip(std::string_view gzip, Context& context) {
  const Limits& limits = context.limits();
  zng_stream zlib{};
  constexpr int kGzipHeader = 16;
  if (zng_inflateInit2(&zlib, MAX_WBITS + kGzipHeader) != Z_OK) {
    return absl::ResourceExhaustedError("out of memory");
  }
  const absl::Cleanup end = [&] { zng_inflateEnd(&zlib); };
  // One byte past the limit shows that the text is too long.
  const size_t most = static_cast<size_t>(limits.max_request_bytes) + 1;
  std::string text;
  text.reserve(std::min(StatedSize(gzip) + 1, most));
  size_t size = 0;
  for (int result = Z_OK; result != Z_STREAM_END || gzip.starts_with(kGzipMagic);) {
    if (result == Z_STREAM_END) zng_inflateReset(&zlib);
    constexpr size_t kPiece = 256 << 10;
    constexpr size_t kBytesPerUnit = 512;  // Of Context::Poll().
    if (size == text.capacity()) text.reserve(4 * size < most / 2 ? 4 * size : most);
    text.resize(std::min({size + kPiece, text.capacity(), most}));
    const size_t given = zlib.avail_in = std::min(gzip.size(), kPiece);
    const size_t room = zlib.avail_out = text.size() - size;
    RETURN_IF_ERROR(context.Poll(static_cast<int64_t>(1 + (given + room) / kBytesPerUnit)));
    zlib.next_in = reinterpret_cast<const uint8_t*>(gzip.data());
    zlib.next_out = reinterpret_cast<uint8_t*>(text.data() + size);
    result = zng_inflate(&zlib, Z_NO_FLUSH);  // An error if it can make no progress.
    gzip.remove_prefix(given - zlib.avail_in);
    size += room - zlib.avail_out;
    if (size == most) return TooLarge(limits);
    if (result != Z_OK && result != Z_STREAM_END) {
      return InvalidInput("INVALID_ENCODING", "the gzip data is damaged or cut short",
                          "copy or compress the file again");
    }
  }
  text.resize(size);
  return text;
}

// Which byte of each UTF-16 unit is the high one. Without a mark, text starts with ASCII.
std::optional<int> Utf16HighByte(std::string_view bytes) {
  if (bytes.size() < 2 || bytes.size() % 2 != 0) return std::nullopt;
  if (bytes.starts_with("\xFF\xFE")) return 1;
  if (bytes.starts_with("\xFE\xFF")) return 0;
  for (const int high : {0, 1}) {
    if (bytes.size() >= 4 && bytes[high] == 0 && bytes[high + 2] == 0 && bytes[1 - high] != 0 &&
        bytes[3 - high] != 0) {
      return high;
    }
  }
  return std::nullopt;
}

void AppendUtf8(std::string& text, uint32_t code) {
  if (code < 0x80) {
    text += static_cast<char>(code);
    return;
  }
  const int continuations = code < 0x800 ? 1 : (code < 0x10000 ? 2 : 3);
  text += static_cast<char>(0xFF80 >> continuations | code >> 6 * continuations);
  for (int i = continuations - 1; i >= 0; --i) {
    text += static_cast<char>(0x80 | (code >> 6 * i & 0x3F));
  }
}

std::string Utf16ToUtf8(std::string_view bytes, int high, Pace& pace) {
  const auto unit = [&](size_t at) -> uint32_t {
    return static_cast<uint8_t>(bytes[at + high]) << 8 | static_cast<uint8_t>(bytes[at + 1 - high]);
  };
  std::string text;
  text.reserve(bytes.size() / 2);
  for (size_t at = 0; at < bytes.size() && pace.Go(); at += 2) {
    uint32_t code = unit(at);
    if (code >> 10 == 0xD800 >> 10 && at + 2 < bytes.size() && unit(at + 2) >> 10 == 0xDC00 >> 10) {
      at += 2;
      code = 0x10000 + ((code & 0x3FF) << 10 | (unit(at) & 0x3FF));
    }
    AppendUtf8(text, code >> 11 == 0xD800 >> 11 ? 0xFFFD : code);  // A lone surrogate is replaced.
  }
  return text;
}

// As old Macs did. Binary data, which must stay as it is, has other control characters too.
bool EndsLinesWithReturns(std::string_view bytes) {
  const auto is_text = [](char c) { return !absl::ascii_iscntrl(c) || c == '\r' || c == '\t'; };
  return !absl::StrContains(bytes, '\n') && absl::StrContains(bytes, '\r') &&
         std::ranges::all_of(bytes, is_text);
}

constexpr std::string_view kPrintIt = "save the text of jax.jit(f).lower(*args).as_text()";
constexpr std::string_view kCompileIt =
    "save the text of jax.jit(f).lower(*args).compile().as_text()";
constexpr std::string_view kUnpackIt = "unpack it, or compress the text with gzip";

struct OtherFormat {
  std::string_view start;
  std::string_view name;
  std::string_view fix;
};
constexpr OtherFormat kOtherFormats[] = {
    {"ML\xEFR", "MLIR bytecode",
     "print it as text, with lowered.as_text(), exported.mlir_module() or stablehlo-opt"},
    {"{ lambda", "a jaxpr", kPrintIt},
    {"let ", "a jaxpr", kPrintIt},
    {"<jax", "the Python repr of an object", kPrintIt},
    {"```", "a Markdown code block", "take away the lines of backticks"},
    {"import ", "Python source", kPrintIt},
    {"from ", "Python source", kPrintIt},
    {"PK\x03\x04", "a zip archive", kUnpackIt},
    {"\x28\xB5\x2F\xFD", "compressed with zstd", kUnpackIt},
    {"\xFD\x37zXZ", "compressed with xz", kUnpackIt},
    {"BZh", "compressed with bzip2", kUnpackIt},
    {kGzipMagic, "compressed twice", kUnpackIt},
    {"version https://git-lfs", "a Git LFS pointer", "fetch the file with `git lfs pull`"},
};

// The generic form starts with a quote too, but has no escaped newline in its first string.
bool IsPythonString(std::string_view text) {
  absl::ConsumePrefix(&text, "b");
  if (text.starts_with('\'') || text.starts_with("('")) return true;
  return text.starts_with('"') && absl::StrContains(text.substr(0, text.find('"', 1)), "\\n");
}

bool IsCommentOrFence(std::string_view line) {
  return line.starts_with("//") || line.starts_with('#') || line.starts_with("```") ||
         line.starts_with("~~~");
}

// What follows the comments and fences at the start, if it is a JSON object. MLIR's file metadata
// and a jaxpr start with a brace too.
std::optional<std::string_view> FromOpeningBrace(std::string_view text) {
  while (true) {
    text = absl::StripLeadingAsciiWhitespace(text);
    if (!text.starts_with("/*") && !IsCommentOrFence(text)) break;
    const std::string_view end = text.starts_with("/*") ? "*/" : "\n";
    const size_t at = text.find(end);
    if (at == std::string_view::npos) return std::nullopt;
    text.remove_prefix(at + end.size());
  }
  if (!text.starts_with('{')) return std::nullopt;
  const std::string_view inside = absl::StripLeadingAsciiWhitespace(text.substr(1));
  if (!inside.empty() && !inside.starts_with('"') && !inside.starts_with('}')) return std::nullopt;
  return text;
}

// Takes text that starts with no white space.
std::optional<OtherFormat> FormatOf(std::string_view text) {
  if (FromOpeningBrace(text).has_value()) {
    return OtherFormat{.name = "JSON",
                       .fix =
                           "if it is a request, send it as the request itself, or give its file "
                           "to the command"};
  }
  for (const OtherFormat& format : kOtherFormats) {
    if (text.starts_with(format.start)) return format;
  }
  constexpr size_t kSample = 4096;
  if (IsPythonString(text.substr(0, kSample))) {
    return OtherFormat{.name = "the Python repr of a string",
                       .fix = "write the string itself, with print() or write()"};
  }
  if (!absl::StrContains(text.substr(0, kSample), "\0"sv)) return std::nullopt;
  return OtherFormat{.name = "binary data", .fix = kPrintIt};
}

}  // namespace

absl::StatusOr<std::string_view> DecodeText(std::string_view bytes, const Limits& limits,
                                            std::string& storage) {
  Context context(limits);
  return DecodeText(bytes, context, storage);
}

absl::StatusOr<std::string_view> DecodeText(std::string_view bytes, Context& context,
                                            std::string& storage) {
  const Limits& limits = context.limits();
  storage.clear();
  if (bytes.starts_with(kGzipMagic)) {
    ASSIGN_OR_RETURN(storage, Gunzip(bytes, context));
    bytes = storage;
  }
  if (const std::optional<int> high = Utf16HighByte(bytes)) {
    Pace pace(context);
    storage = Utf16ToUtf8(bytes, *high, pace);
    RETURN_IF_ERROR(pace.status());
    bytes = storage;
  }
  if (std::ssize(bytes) > limits.max_request_bytes) return TooLarge(limits);
  if (EndsLinesWithReturns(bytes)) {
    storage = std::string(bytes);
    std::ranges::replace(storage, '\r', '\n');
    bytes = storage;
  }
  if (!absl::ConsumePrefix(&bytes, kUtf8Mark) || storage.empty()) return bytes;
  storage.erase(0, kUtf8Mark.size());
  return std::string_view(storage);
}

std::optional<std::string> JsonIn(std::string_view text) {
  const std::optional<std::string_view> found = FromOpeningBrace(text);
  if (!found.has_value()) return std::nullopt;
  std::string json(text.substr(0, text.size() - found->size()));
  std::ranges::replace_if(json, [](char c) { return c != '\n'; }, ' ');
  // No line of JSON starts as a comment does, since a string cannot span lines.
  std::string_view rest = absl::StripTrailingAsciiWhitespace(*found);
  while (true) {
    const size_t last = rest.rfind('\n');
    if (last == std::string_view::npos) break;
    const std::string_view line = absl::StripLeadingAsciiWhitespace(rest.substr(last));
    if (!IsCommentOrFence(line) && !line.starts_with("/*")) break;
    rest = absl::StripTrailingAsciiWhitespace(rest.substr(0, last));
  }
  return json.append(rest);
}

absl::Status RefuseOtherFormats(std::string_view text) {
  const auto refuse = [](std::string_view name, std::string_view fix) {
    return InvalidInput("NOT_MLIR_TEXT", absl::StrCat("the program is ", name, ", not MLIR text"),
                        fix);
  };
  text = absl::StripLeadingAsciiWhitespace(text);
  if (text.empty()) return InvalidInput("EMPTY_PROGRAM", "the program is empty", kPrintIt);
  if (IsHloText(text)) {
    return refuse("HLO text",
                  "if XLA has compiled it, read it with `shardc audit`; or else save "
                  "lowered.as_text(), without dialect='hlo'");
  }
  const std::optional<OtherFormat> format = FormatOf(text);
  return format.has_value() ? refuse(format->name, format->fix) : absl::OkStatus();
}

bool IsHloText(std::string_view text) {
  while ((text = absl::StripLeadingAsciiWhitespace(text)).starts_with("//")) {
    text.remove_prefix(std::min(text.find('\n'), text.size()));
  }
  return text.starts_with("HloModule");
}

absl::Status RefuseAllButHlo(std::string_view text) {
  if (IsHloText(text)) return absl::OkStatus();
  text = absl::StripLeadingAsciiWhitespace(text);
  if (text.empty()) return InvalidInput("EMPTY_PROGRAM", "the program is empty", kCompileIt);
  const auto refuse = [](std::string_view name, std::string_view fix) {
    return InvalidInput("NOT_COMPILED_HLO",
                        absl::StrCat("the program is ", name, ", not HLO that XLA has compiled"),
                        fix);
  };
  if (const std::optional<OtherFormat> format = FormatOf(text)) {
    return refuse(format->name, format->fix == kPrintIt ? kCompileIt : format->fix);
  }
  if (absl::StrContains(text, "func.func")) {
    return refuse("MLIR text", absl::StrCat("plan it with `shardc compile`, or ", kCompileIt));
  }
  return At({.line = 1, .column = 1},
            refuse("text that does not start with `HloModule`", kCompileIt));
}

}  // namespace shardc
