load("//bazel:cc.bzl", "shardc_library")

package(default_visibility = ["//core:compiler"])

shardc_library(
    name = "syntax",
    srcs = ["attribute_syntax.cc"],
    hdrs = ["attribute_syntax.h"],
    deps = ["//core/ir"],
)
