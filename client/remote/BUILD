load("//bazel:cc.bzl", "shardc_library")

shardc_library(
    name = "remote",
    srcs = ["replicas.cc"],
    hdrs = [
        "options.h",
        "replicas.h",
    ],
    headers = "grpc",
    visibility = ["//client:__pkg__"],
    deps = [
        ":tls_files",
        "//core/api",
        "//proto:rpc_status",
        "//proto:stubs",
    ],
)

shardc_library(
    name = "tls_files",
    srcs = ["tls_files.cc"],
    hdrs = ["tls_files.h"],
    visibility = ["//server:__pkg__"],
    deps = [
        "//core/base",
        "@prefix//:crypto",
    ],
)
