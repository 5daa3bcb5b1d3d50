load("//bazel:cc.bzl", "shardc_binary", "shardc_library", "shardc_test")

package(default_visibility = [
    "//client:__subpackages__",
    "//deploy:__subpackages__",
    "//tests:__subpackages__",
])

# What needs neither gRPC nor the compiler, and so is cheap to test under ThreadSanitizer.
shardc_library(
    name = "runtime",
    srcs = [
        "admission.cc",
        "log.cc",
        "machine.cc",
    ],
    hdrs = [
        "admission.h",
        "log.h",
        "machine.h",
    ],
    linkopts = [
        "-labsl_time",
        "-labsl_time_zone",
    ],
    deps = ["@prefix//:absl"],
)

shardc_library(
    name = "memory",
    srcs = ["memory.cc"],
    hdrs = ["memory.h"],
)

shardc_library(
    name = "server",
    srcs = [
        "credentials.cc",
        "credentials.h",
        "health.cc",
        "health.h",
        "metrics.cc",
        "metrics.h",
        "record.h",
        "reflection.cc",
        "reflection.h",
        "server.cc",
        "service.cc",
        "service.h",
        "tsan.cc",
        "wire.cc",
        "wire.h",
    ],
    hdrs = [
        "options.h",
        "server.h",
    ],
    headers = "grpc",
    linkopts = ["-lz"],
    deps = [
        ":memory",
        ":runtime",
        "//core/api",
        "//proto:descriptors",
        "//proto:health",
        "//proto:reflection",
        "//proto:rpc_status",
        "@prefix//:grpc",
        "@prefix//:prometheus",
    ],
)

shardc_binary(
    name = "shardc-server",
    srcs = [
        "main.cc",
        "settings.cc",
        "settings.h",
    ],
    visibility = ["//visibility:public"],
    deps = [":server"],
)

shardc_test(
    name = "runtime_test",
    size = "small",
    srcs = ["runtime_test.cc"],
    deps = [":runtime"],
)
