load("//bazel:cc.bzl", "shardc_library")

package(default_visibility = ["//core:compiler"])

shardc_library(
    name = "hardware",
    srcs = [
        "hardware.cc",
        "machine.cc",
    ],
    hdrs = [
        "hardware.h",
        "machine.h",
    ],
    deps = ["//core/ir"],
)
