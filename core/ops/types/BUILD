load("//bazel:cc.bzl", "shardc_library", "shardc_test")

package(default_visibility = ["//core:compiler"])

shardc_library(
    name = "shapes",
    srcs = [
        "contract.cc",
        "control.cc",
        "elementwise.cc",
        "rearrange.cc",
        "routines.cc",
        "shape_check.cc",
    ],
    hdrs = [
        "shape_check.h",
        "shapes.h",
    ],
    deps = [
        "//core/base",
        "//core/ir",
        "//core/ir:literal",
        "//core/ops:slicing_names",
    ],
)

shardc_library(
    name = "validate",
    srcs = ["validate.cc"],
    hdrs = ["validate.h"],
    deps = [
        ":shapes",
        "//core/base",
        "//core/ir",
        "//core/ir:literal",
        "//core/ops",
    ],
)

shardc_test(
    name = "validate_test",
    srcs = ["validate_test.cc"],
    data = ["//core/read:testdata"],
    deps = [
        ":validate",
        "//core/read",
    ],
)
