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

}  // namespace shardc::client
