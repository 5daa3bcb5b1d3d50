// The totals of a plan, as text for a terminal.
#pragma once

#include <cstdint>
#include <string>

#include "shardc/v1/plan.pb.h"

namespace shardc::client {

// What is live at the peak of memory, the totals per device, and the estimates of time.
std::string FormatSummary(const v1::Summary& summary, bool all);
// The totals alone, as a table for a pull request.
std::string SummaryMarkdown(const v1::Summary& summary);
// Only the heading of the totals, and the bytes received.
std::string FormatReceived(const v1::Summary& summary);
// Such as "not exact: ...", for a summary that is not.
std::string WhyInexact(const v1::Summary& summary);
// "1.20 s (likely 1.00 s to 1.44 s)".
std::string FormatStepTime(const v1::Timing& timing);

}  // namespace shardc::client
