#include "core/formats/read.h"

#include <memory>
#include <string>
#include <string_view>
#include <utility>

#include "core/base/decode.h"
#include "core/base/status_macros.h"
#include "core/formats/shard/reader.h"
#include "core/formats/text/stablehlo.h"

namespace shardc {

absl::StatusOr<Program> ReadText(std::string_view bytes, Context& context, std::string_view entry) {
  auto tables = std::make_shared<Tables>();
  std::string storage;
  ASSIGN_OR_RETURN(std::string_view text, DecodeText(bytes, context, storage));
  RETURN_IF_ERROR(RefuseOtherFormats(text));
  if (storage.empty()) {
    tables->Borrow(text);
  } else {
    text = tables->Adopt(std::move(storage));
  }
  if (IsShardDialect(text, context))
    return ReadShardDialect(text, entry, std::move(tables), context);
  return ReadStableHlo(text, entry, std::move(tables), context);
}

}  // namespace shardc
