load("//bazel:cc.bzl", "shardc_library")

shardc_library(
    name = "remote",
    srcs = [
        "channel.cc",
        "grpc_library.cc",
        "grpc_library.h",
        "replicas.cc",
    ],
    hdrs = [
        "channel.h",
        "options.h",
        "replicas.h",
    ],
    headers = "protobuf",
    implementation_deps = ["@prefix//:grpc_on_demand"],
    visibility = ["//client:__pkg__"],
    deps = [
        "//core/api",
        "//proto:rpc_status",
    ],
)
