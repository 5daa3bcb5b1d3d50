// The command line of shardc-server.
#pragma once

#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "absl/types/span.h"
#include "server/options.h"

namespace shardc::server {

struct Settings {
  ServerOptions server;
  // As for Server::Drain().
  absl::Duration notice = absl::ZeroDuration();
  absl::Duration grace = absl::Seconds(20);
};

absl::StatusOr<Settings> ParseSettings(absl::Span<const std::string_view> words);

std::string Help();

}  // namespace shardc::server
