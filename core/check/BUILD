load("//bazel:cc.bzl", "shardc_library")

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
