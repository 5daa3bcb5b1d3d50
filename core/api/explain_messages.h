// What core/explain found, as messages.
#pragma once

#include "absl/types/span.h"
#include "core/explain/causes.h"
#include "core/explain/changes.h"
#include "core/explain/findings.h"
#include "core/explain/inquiry.h"
#include "core/explain/values.h"
#include "shardc/v1/explain.pb.h"

namespace shardc::api {

void WriteCause(const explain::Inquiry& inquiry, absl::Span<const explain::Finding> findings,
                const explain::Cause& cause, v1::Cause& out);

void WriteValueStory(const explain::Inquiry& inquiry, const explain::ValueStory& story,
                     v1::ValueExplanation& out);

// All but what it takes a compilation to know.
void WriteChange(const explain::Inquiry& inquiry, const explain::Change& change,
                 v1::Suggestion& out);

}  // namespace shardc::api
