load("//bazel:cc.bzl", "shardc_library", "shardc_test")

package(default_visibility = ["//core:compiler"])

shardc_library(
    name = "check",
    srcs = [
        "check.cc",
        "claims.h",
        "compute_claims.cc",
        "reshard_claims.cc",
    ],
    hdrs = ["check.h"],
    deps = [
        "//core/device",
        "//core/ir:literal",
        "//core/ops",
    ],
)

shardc_test(
    name = "check_test",
    srcs = ["check_test.cc"],
    data = [
        "//tests/corpus",
        "//tests/hard_cases",
    ],
    deps = [
        ":check",
        "//core/reshard",
        "//core/sharding:spec",
        "//core/testing:plan_text",
    ],
)
