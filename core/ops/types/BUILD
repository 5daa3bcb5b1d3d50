load("//bazel:cc.bzl", "shardc_library")

package(default_visibility = ["//core:compiler"])

shardc_library(
    name = "validate",
    hdrs = ["validate.h"],
    deps = [
        "//core/base",
        "//core/ir",
    ],
)
