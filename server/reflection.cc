#include "server/reflection.h"

#include <algorithm>
#include <array>
#include <cstddef>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "google/protobuf/descriptor.pb.h"
#include "grpc/reflection/v1/reflection.pb.h"

namespace shardc::server {
namespace {

using google::protobuf::FileDescriptor;
using Request = grpc::reflection::v1::ServerReflectionRequest;
using Response = grpc::reflection::v1::ServerReflectionResponse;

// A FileDescriptorSet with comments, in which each file follows those that it imports.
constexpr unsigned char kDescriptors[] = {
#include "proto/descriptors.inc"
};

constexpr size_t kMostRequestBytes = 4096;

grpc::Slice SliceOf(const Response& response) { return {response.SerializeAsString()}; }

grpc::Slice Refusal(grpc::StatusCode code, std::string_view message) {
  Response response;
  response.mutable_error_response()->set_error_code(code);
  response.mutable_error_response()->set_error_message(message);
  return SliceOf(response);
}

grpc::Slice NotFound() { return Refusal(grpc::StatusCode::NOT_FOUND, "the API has no such name"); }

// The API has no extensions.
grpc::Slice ExtensionsOf(const google::protobuf::Descriptor* message) {
  if (message == nullptr) return NotFound();
  Response response;
  response.mutable_all_extension_numbers_response()->set_base_type_name(message->full_name());
  return SliceOf(response);
}

// The file, and then all that it needs.
std::vector<const FileDescriptor*> WithImports(const FileDescriptor* file) {
  std::vector<const FileDescriptor*> files = {file};
  for (size_t next = 0; next < files.size(); ++next) {
    for (int i = 0; i < files[next]->dependency_count(); ++i) {
      const FileDescriptor* needed = files[next]->dependency(i);
      if (std::ranges::count(files, needed) == 0) files.push_back(needed);
    }
  }
  return files;
}

}  // namespace

// Reads a request, writes its response, and so on. Deletes itself at the end.
class Reflection::Call final : public RawCall {
 public:
  explicit Call(const Reflection& reflection) : reflection_(reflection) { StartRead(&request_); }

 private:
  void OnReadDone(bool received) override {
    if (!received) return Finish(grpc::Status::OK);
    grpc::Slice bytes;
    Request request;
    if (request_.Length() > kMostRequestBytes || !request_.DumpToSingleSlice(&bytes).ok() ||
        !request.ParseFromArray(bytes.begin(), static_cast<int>(bytes.size()))) {
      return Finish({grpc::StatusCode::INVALID_ARGUMENT, "the request is not a valid message"});
    }
    Response echo;
    echo.set_valid_host(request.host());
    *echo.mutable_original_request() = request;
    // Two encoded messages, one after the other, read as one with the fields of both.
    const std::array parts = {SliceOf(echo), Answer(request)};
    reply_ = grpc::ByteBuffer(parts.data(), parts.size());
    StartWrite(&reply_);
  }

  void OnWriteDone(bool written) override {
    if (!written) return Finish(grpc::Status::CANCELLED);
    StartRead(&request_);
  }

  void OnDone() override { delete this; }

  grpc::Slice Answer(const Request& request) const {
    const google::protobuf::DescriptorPool& pool = reflection_.pool_;
    switch (request.message_request_case()) {
      case Request::kListServices:
        return reflection_.services_;
      case Request::kFileByFilename:
        return File(pool.FindFileByName(request.file_by_filename()));
      case Request::kFileContainingSymbol:
        return File(pool.FindFileContainingSymbol(request.file_containing_symbol()));
      case Request::kFileContainingExtension:
        return NotFound();
      case Request::kAllExtensionNumbersOfType:
        return ExtensionsOf(pool.FindMessageTypeByName(request.all_extension_numbers_of_type()));
      case Request::MESSAGE_REQUEST_NOT_SET:
        break;
    }
    return Refusal(grpc::StatusCode::INVALID_ARGUMENT, "the request asks for nothing");
  }

  grpc::Slice File(const FileDescriptor* file) const {
    return file == nullptr ? NotFound() : reflection_.files_.at(file);
  }

  const Reflection& reflection_;
  grpc::ByteBuffer request_;
  grpc::ByteBuffer reply_;
};

Reflection::Reflection() {
  // The build has made and checked the descriptors, so neither reading nor linking them can fail.
  google::protobuf::FileDescriptorSet set;
  (void)set.ParseFromArray(kDescriptors, sizeof(kDescriptors));
  std::map<const FileDescriptor*, std::string> encoded;
  Response services;
  for (const google::protobuf::FileDescriptorProto& message : set.file()) {
    const FileDescriptor* file = pool_.BuildFile(message);
    encoded[file] = message.SerializeAsString();
    Response response;
    for (const FileDescriptor* needed : WithImports(file)) {
      response.mutable_file_descriptor_response()->add_file_descriptor_proto(encoded[needed]);
    }
    files_[file] = SliceOf(response);
    for (int i = 0; i < file->service_count(); ++i) {
      services.mutable_list_services_response()->add_service()->set_name(
          file->service(i)->full_name());
    }
  }
  services_ = SliceOf(services);
}

void Reflection::AddMethodsTo(RawService& service) const {
  for (const std::string_view name :
       {"grpc.reflection.v1.ServerReflection", "grpc.reflection.v1alpha.ServerReflection"}) {
    service.Handle(name, "ServerReflectionInfo",
                   [this](grpc::CallbackServerContext*) { return new Call(*this); });
  }
}

}  // namespace shardc::server
