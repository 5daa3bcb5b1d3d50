load("//bazel:cc.bzl", "shardc_library")

package(default_visibility = ["//core:compiler"])

shardc_library(
    name = "reshard",
    hdrs = ["resharder.h"],
    deps = ["//core/ir"],
)
