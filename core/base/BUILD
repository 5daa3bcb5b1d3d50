load("//bazel:cc.bzl", "shardc_library")

shardc_library(
    name = "base",
    srcs = [
        "context.cc",
        "diagnostic.cc",
    ],
    hdrs = [
        "arithmetic.h",
        "context.h",
        "diagnostic.h",
        "id.h",
        "interner.h",
        "status_macros.h",
    ],
    visibility = ["//visibility:public"],
    deps = ["@prefix//:absl"],
)

shardc_library(
    name = "random",
    hdrs = ["random.h"],
    visibility = ["//core:compiler"],
)
