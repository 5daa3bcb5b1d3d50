load("//bazel:cc.bzl", "shardc_binary", "shardc_library", "shardc_test")

package(default_visibility = ["//visibility:public"])

shardc_library(
    name = "client",
    srcs = ["client.cc"],
    hdrs = ["client.h"],
    headers = "protobuf",
    deps = [
        "//client/remote",
        "//core/api",
    ],
)

shardc_library(
    name = "program_builder",
    srcs = ["program_builder.cc"],
    hdrs = ["program_builder.h"],
    headers = "protobuf",
    deps = ["//proto:messages"],
)

shardc_library(
    name = "json",
    srcs = ["cli/json.cc"],
    hdrs = ["cli/json.h"],
    headers = "protobuf",
    visibility = ["//visibility:private"],
    deps = [
        "//core/base",
        "@prefix//:protobuf",
    ],
)

shardc_binary(
    name = "shardc",
    srcs = glob(
        [
            "cli/*.cc",
            "cli/*.h",
        ],
        exclude = [
            "cli/*_test.cc",
            "cli/json.*",
        ],
    ),
    headers = "protobuf",
    # The loader looks for each symbol in the libraries in order. With those that define the most
    # before Abseil's fifty, it starts the process much sooner.
    linkopts = [
        "-lprotobuf",
        "-lcrypto",
        "-lstdc++",
        "-lc",
    ],
    deps = [
        ":client",
        ":json",
        "//client/worker",
    ],
)

shardc_test(
    name = "client_test",
    size = "small",
    srcs = ["client_test.cc"],
    deps = [
        ":client",
        ":program_builder",
        "//server",
    ],
)

shardc_test(
    name = "json_test",
    size = "small",
    srcs = ["cli/json_test.cc"],
    deps = [
        ":json",
        "//proto:messages",
    ],
)
