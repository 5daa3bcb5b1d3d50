// Responses as text for a terminal. Control characters from a program are always escaped.
#pragma once

#include <string>
#include <string_view>

#include "shardc/v1/service.pb.h"

namespace shardc::client {

// Unless `all` is set, long lists are grouped and cut short.
std::string FormatPlan(const v1::CompileResponse& plan, bool all);
std::string FormatReshard(const v1::PlanReshardResponse& plan);
std::string FormatVerdict(std::string_view file, const v1::VerifyResponse& outcome);
std::string FormatCapabilities(const v1::GetCapabilitiesResponse& capabilities);

// "file:line:col: error: cause; fix [CODE]", and a newline.
std::string FormatDiagnostic(std::string_view file, const v1::Diagnostic& diagnostic);

// Parts of the above, for other outputs. They are not escaped.

// "layers[12].w1" gives "layers[*].w1", and "%arg7" gives "%arg*".
std::string NamePattern(std::string_view name);
// The user's own line if the program gives it, or else the place in the request.
std::string Where(const v1::Location& location);
// "partial result of dot_general".
std::string Why(const v1::Collective& collective);
// "all_gather", "all_reduce max".
std::string KindOf(const v1::Collective& collective);
// "x,y", or "groups of 3".
std::string AxesOf(const v1::Collective& collective, const v1::Schedule& schedule);
// "2x8xf32 -> 8x8xf32".
std::string TilesOf(const v1::Collective& collective);
// "12.3 ms", "450 us".
std::string FormatSeconds(double seconds);

}  // namespace shardc::client
