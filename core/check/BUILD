load("//bazel:cc.bzl", "shardc_library")

package(default_visibility = ["//core:compiler"])

shardc_library(
    name = "check",
    hdrs = ["check.h"],
    deps = ["//core/device"],
)
