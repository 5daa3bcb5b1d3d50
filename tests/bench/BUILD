load("//bazel:cc.bzl", "shardc_binary")

shardc_binary(
    name = "reshard_benchmark",
    testonly = True,
    srcs = ["reshard_benchmark.cc"],
    deps = [
        "//core:insides",
        "@prefix//:benchmark",
    ],
)

shardc_binary(
    name = "scan",
    testonly = True,
    srcs = ["scan.cc"],
    deps = ["//core/base"],
)

shardc_binary(
    name = "stages_benchmark",
    testonly = True,
    srcs = ["stages_benchmark.cc"],
    deps = [
        "//core:insides",
        "@prefix//:benchmark",
    ],
)
