load("//bazel:cc.bzl", "shardc_binary", "shardc_library")

package(default_visibility = [
    "//client:__pkg__",
    "//deploy:__subpackages__",
    "//tests:__subpackages__",
])

shardc_library(
    name = "server",
    srcs = ["server.cc"],
    hdrs = ["server.h"],
    headers = "grpc",
    linkopts = ["-lgrpc++_reflection"],
    deps = [
        "//core/api",
        "//proto:health",
        "//proto:rpc_status",
        "//proto:stubs",
    ],
)

shardc_binary(
    name = "shardc-server",
    srcs = ["main.cc"],
    visibility = ["//visibility:public"],
    deps = [
        ":server",
        "//client:flags",
    ],
)
