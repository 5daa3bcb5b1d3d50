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
        "outbox.cc",
    ],
    hdrs = [
        "admission.h",
        "log.h",
        "machine.h",
        "outbox.h",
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
    deps = ["//core/base"],
)

shardc_library(
    name = "workers",
    srcs = ["workers.cc"],
    hdrs = ["workers.h"],
    linkopts = [
        "-labsl_log_globals",
        "-labsl_time",
    ],
    deps = ["@prefix//:absl"],
)

shardc_library(
    name = "server",
    srcs = [
        "credentials.cc",
        "credentials.h",
        "exchange.cc",
        "exchange.h",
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
        ":workers",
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

shardc_test(
    name = "workers_test",
    size = "small",
    srcs = ["workers_test.cc"],
    deps = [
        ":memory",
        ":workers",
    ],
)
