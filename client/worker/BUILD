load("//bazel:cc.bzl", "shardc_library")
load("//bazel:proto.bzl", "shardc_messages")

shardc_messages(
    name = "protocol",
    srcs = ["protocol.proto"],
)

shardc_library(
    name = "worker",
    srcs = ["worker.cc"],
    hdrs = ["worker.h"],
    headers = "protobuf",
    visibility = ["//client:__subpackages__"],
    deps = [
        ":protocol",
        "//core/base",
    ],
)
