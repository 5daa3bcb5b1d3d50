// Takes one program through every stage and every check.
#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "core/base/context.h"
#include "core/device/device_program.h"

namespace shardc {

struct Compiled {
  std::shared_ptr<const Program> program;  // It borrows the text.
  DeviceProgram plan;
};

// The error's message starts with the stage that failed.
absl::StatusOr<Compiled> CompileText(std::string_view text, Context& context);

struct Trial {
  bool failed = false;
  // A few words that like outcomes share: "passed", "inconclusive NO_FINITE_VALUE", "check
  // INTERNAL".
  std::string kind;
  std::string message;
};

// The program must be valid and supported, so every error is a failure.
Trial RunTrial(std::string_view text);

}  // namespace shardc
