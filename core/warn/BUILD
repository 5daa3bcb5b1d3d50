load("//bazel:cc.bzl", "shardc_library", "shardc_test")

package(default_visibility = ["//core:compiler"])

shardc_library(
    name = "warn",
    srcs = [
        "annotations.cc",
        "losses.h",
        "waste.cc",
    ],
    hdrs = ["warn.h"],
    deps = [
        "//core/builder",
        "//core/device",
        "//core/ops",
        "//core/ops:cost",
        "//core/propagate",
        "//core/schedule",
        "//core/simplify",
    ],
)

shardc_test(
    name = "warn_test",
    srcs = ["warn_test.cc"],
    deps = [
        ":warn",
        "//core/ops/types:validate",
        "//core/partition",
        "//core/read",
    ],
)
