load("//bazel:cc.bzl", "shardc_library")

package(default_visibility = ["//core:compiler"])

shardc_library(
    name = "propagate",
    hdrs = ["propagate.h"],
    deps = ["//core/ir"],
)
