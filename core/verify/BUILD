load("//bazel:cc.bzl", "shardc_library")

package(default_visibility = ["//core:compiler"])

shardc_library(
    name = "verify",
    hdrs = ["verify.h"],
    deps = [
        "//core/base",
        "//core/device",
        "//core/ir",
    ],
)
