// Messages as indented JSON, with the field names of the .proto files.
#pragma once

#include <string>

#include "absl/status/statusor.h"
#include "google/protobuf/message.h"

namespace shardc::client {

// Prints the fields that are zero too, unless they have presence.
absl::StatusOr<std::string> Json(const google::protobuf::Message& message);

absl::StatusOr<std::string> JsonWithoutZeros(const google::protobuf::Message& message);

}  // namespace shardc::client
