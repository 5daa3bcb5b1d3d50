// The servers behind an address, and how a call finds one that answers.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "absl/time/time.h"
#include "client/remote/channel.h"
#include "client/remote/options.h"
#include "google/protobuf/message.h"

namespace shardc::client {

absl::Status TimedOut(absl::Duration timeout);

// Every method of the service is free of effects, so a call may be sent again at any point. We do
// that ourselves: gRPC's retries skip large requests, and calls whose reply has begun.
//
// Safe to share between threads.
class Replicas {
 public:
  using Message = google::protobuf::Message;

  // `address` is as for Client::Connect(). If the TLS files are not good, every call says so.
  Replicas(const std::string& address, const RemoteOptions& options);

  // Goes over the replicas in rounds, with a pause between rounds, until one gives an answer or an
  // error that every replica would give. `timeout` covers all of that.
  absl::Status Call(std::string_view method, const Message& request, absl::Duration timeout,
                    Message& response) const;

 private:
  struct Outcome;

  std::vector<const Channel*> ChannelsInTurn() const;
  Outcome Round(std::string_view method, const Message& request, absl::Time deadline,
                Message& response) const;
  static Outcome OutcomeOf(const Channel& channel, const Channel::Ending& ending);

  const int64_t retries_;
  absl::Status setup_;
  std::deque<Channel> channels_;  // One for each part of the address.
  mutable std::atomic<size_t> turn_;
};

}  // namespace shardc::client
