load("//bazel:cc.bzl", "shardc_binary", "shardc_library", "shardc_test")

shardc_library(
    name = "targets",
    testonly = True,
    srcs = ["targets.cc"],
    hdrs = ["targets.h"],
    headers = "protobuf",
    deps = ["//core/api"],
)

# Needs --config=fuzz.
shardc_binary(
    name = "fuzz",
    testonly = True,
    srcs = ["fuzz.cc"],
    linkopts = ["-fsanitize=fuzzer"],
    tags = ["manual"],
    deps = [":targets"],
)

shardc_test(
    name = "targets_test",
    srcs = ["targets_test.cc"],
    data = glob(["specs/*"]) + [
        "//tests/compiled",
        "//tests/hard_cases",
    ],
    deps = [":targets"],
)
