load("//bazel:cc.bzl", "shardc_binary")

shardc_binary(
    name = "reshard_benchmark",
    testonly = True,
    srcs = ["reshard_benchmark.cc"],
    deps = [
        "//core/ir:parse_type",
        "//core/reshard",
        "//core/sharding:spec",
        "@prefix//:benchmark",
    ],
)

shardc_binary(
    name = "stages_benchmark",
    testonly = True,
    srcs = ["stages_benchmark.cc"],
    deps = [
        "//core/check",
        "//core/ops/types:validate",
        "//core/partition",
        "//core/propagate",
        "//core/read",
        "//core/schedule",
        "@prefix//:benchmark",
    ],
)
