#include "client/worker/worker.h"

#include <fcntl.h>
#include <unistd.h>

#include <condition_variable>
#include <mutex>
#include <string>
#include <thread>
#include <utility>

#include "absl/status/status.h"
#include "absl/strings/escaping.h"
#include "client/worker/protocol.pb.h"
#include "google/protobuf/io/zero_copy_stream_impl.h"
#include "google/protobuf/util/delimited_message_util.h"
#include "utf8_validity.h"

namespace shardc::worker {
namespace {

// Bazel sends 8 requests at a time by default. Those past this number wait.
constexpr int kMostRunning = 64;
constexpr int kWrongUsage = 2;

Response Answer(const Request& request, Handler handler) {
  Response response;
  response.set_request_id(request.request_id());
  if (!request.sandbox_dir().empty()) {
    response.set_exit_code(kWrongUsage);
    response.set_output(
        "shardc: error: the worker cannot sandbox multiplexed requests; remove "
        "supports-multiplex-sandboxing from the rule\n");
    return response;
  }
  std::string output;
  response.set_exit_code(handler({request.arguments().begin(), request.arguments().end()}, output));
  // Bazel cannot parse a response with any other text, and would lose the requests in flight.
  response.set_output(utf8_range::IsStructurallyValid(output) ? output : absl::CHexEscape(output));
  return response;
}

class Worker {
 public:
  Worker(Handler handler, int responses) : handler_(handler), responses_(responses) {}
  ~Worker() { WaitUntilAtMost(0); }

  void Start(Request request) {
    const bool alone = request.request_id() == 0;
    WaitUntilAtMost(kMostRunning - 1);
    {
      const std::lock_guard lock(mutex_);
      ++running_;
    }
    std::thread([this, request = std::move(request)] {
      Finish(Answer(request, handler_));
    }).detach();
    if (alone) WaitUntilAtMost(0);
  }

 private:
  void Finish(const Response& response) {
    const std::lock_guard lock(mutex_);
    // If this fails Bazel has gone, and the input ends too.
    google::protobuf::util::SerializeDelimitedToFileDescriptor(response, responses_);
    --running_;
    finished_.notify_one();
  }

  void WaitUntilAtMost(int most) {
    std::unique_lock lock(mutex_);
    finished_.wait(lock, [&] { return running_ <= most; });
  }

  const Handler handler_;
  const int responses_;
  std::mutex mutex_;  // Guards `responses_` and `running_`.
  std::condition_variable finished_;
  int running_ = 0;
};

}  // namespace

absl::Status Serve(Handler handler) {
  // The protocol moves to descriptors of its own, out of the reach of an action that names "-" or
  // /dev/stdout. Standard error is the worker's log.
  google::protobuf::io::FileInputStream input(dup(STDIN_FILENO));
  Worker worker(handler, dup(STDOUT_FILENO));
  dup2(open("/dev/null", O_RDONLY), STDIN_FILENO);
  dup2(STDERR_FILENO, STDOUT_FILENO);
  while (true) {
    Request request;
    bool ended = false;
    if (!google::protobuf::util::ParseDelimitedFromZeroCopyStream(&request, &input, &ended)) {
      if (ended) return absl::OkStatus();
      return absl::InvalidArgumentError("standard input holds no length-prefixed WorkRequest");
    }
    // The action that it names has had its one answer, or will have it.
    if (!request.cancel()) worker.Start(std::move(request));
  }
}

}  // namespace shardc::worker
