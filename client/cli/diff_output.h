// A diff of two plans, for people and for scripts.
#pragma once

#include <string>

#include "shardc/v1/diff.pb.h"

namespace shardc::client {

// Unless `all` is set, like tensors are grouped and long lists are cut short.
std::string DiffText(const v1::DiffResponse& diff, bool all);
std::string DiffMarkdown(const v1::DiffResponse& diff, bool all);

std::string DiffJson(const v1::DiffResponse& diff);

}  // namespace shardc::client
