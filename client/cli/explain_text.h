// Explanations as text for a terminal. Control characters from a program are always escaped.
#pragma once

#include <string>

#include "shardc/v1/service.pb.h"

namespace shardc::client {

// Unless `all` is set, both list only the dearest causes.

// The answer to a request that names no value.
std::string FormatOverview(const v1::ExplainResponse& response, bool all);
// The answer to one that does.
std::string FormatSelection(const v1::ExplainResponse& response, bool all);

}  // namespace shardc::client
