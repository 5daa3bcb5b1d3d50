load("//bazel:cc.bzl", "shardc_library")

package(default_visibility = ["//core:compiler"])

shardc_library(
    name = "eval",
    srcs = [
        "arithmetic.cc",
        "contract.cc",
        "functions.cc",
        "rearrange.cc",
        "routines.cc",
        "tensor.cc",
    ],
    hdrs = [
        "element.h",
        "evals.h",
        "evaluation.h",
        "tensor.h",
    ],
    deps = [
        "//core/base",
        "//core/base:random",
        "//core/ir",
        "//core/ir:literal",
        "//core/ops:slicing_names",
    ],
)
