// What a search found, as text for a terminal.
#pragma once

#include <string>

#include "shardc/v1/service.pb.h"

namespace shardc::client {

// Unless `all` is set, long lists are cut short.
std::string FormatSearch(const v1::SearchResponse& found, bool all);

}  // namespace shardc::client
