load("//bazel:cc.bzl", "shardc_library")

package(default_visibility = ["//core:compiler"])

shardc_library(
    name = "sharding",
    srcs = [
        "annotation.cc",
        "axis.cc",
        "mesh.cc",
        "sharding.cc",
    ],
    hdrs = [
        "annotation.h",
        "axis.h",
        "mesh.h",
        "sharding.h",
    ],
    deps = ["//core/base"],
)

shardc_library(
    name = "spec",
    hdrs = ["spec.h"],
    deps = [":sharding"],
)
