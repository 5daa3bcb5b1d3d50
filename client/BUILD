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
    # To load shared libraries takes as long as a small compile. With protobuf linked in, a third of
    # Abseil's are not needed. The loader looks for each symbol in the others in order, so those that
    # define the most come first.
    linkopts = [
        "-Wl,--as-needed",
        "-Wl,--gc-sections",
        "-l:libprotobuf.a",
        "-l:libutf8_validity.a",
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
