load("//bazel:cc.bzl", "shardc_library")

package(default_visibility = ["//core:compiler"])

shardc_library(
    name = "device",
    hdrs = ["device_program.h"],
    deps = ["//core/ir"],
)
