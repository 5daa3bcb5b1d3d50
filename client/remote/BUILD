load("//bazel:cc.bzl", "shardc_library")

shardc_library(
    name = "grpc_library",
    srcs = ["grpc_library.cc"],
    hdrs = ["grpc_library.h"],
    deps = [
        "@prefix//:absl",
        "@prefix//:grpc_on_demand",
    ],
)

shardc_library(
    name = "remote",
    srcs = [
        "channel.cc",
        "replicas.cc",
    ],
    hdrs = [
        "channel.h",
        "options.h",
        "replicas.h",
    ],
    headers = "protobuf",
    implementation_deps = [":grpc_library"],
    visibility = ["//client:__pkg__"],
    deps = [
        "//core/api",
        "//proto:rpc_status",
    ],
)
