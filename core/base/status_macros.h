#pragma once

#include <utility>

#include "absl/status/status.h"
#include "absl/status/statusor.h"

#define RETURN_IF_ERROR(expression)                                        \
  do {                                                                     \
    if (absl::Status status_ = (expression); !status_.ok()) [[unlikely]] { \
      return status_;                                                      \
    }                                                                      \
  } while (false)

// ASSIGN_OR_RETURN(const Mesh mesh, ParseMesh(text));
#define ASSIGN_OR_RETURN(target, expression) \
  SHARDC_ASSIGN_OR_RETURN(SHARDC_JOIN(status_or_, __COUNTER__), target, expression)

#define SHARDC_JOIN(a, b) SHARDC_JOIN_EXPANDED(a, b)
#define SHARDC_JOIN_EXPANDED(a, b) a##b
// NOLINTBEGIN(bugprone-macro-parentheses): `target` may be a declaration.
#define SHARDC_ASSIGN_OR_RETURN(name, target, expression) \
  auto name = (expression);                               \
  if (!name.ok()) [[unlikely]] {                          \
    return std::move(name).status();                      \
  }                                                       \
  target = *std::move(name)
// NOLINTEND(bugprone-macro-parentheses)
