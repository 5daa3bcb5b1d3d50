load("//bazel:cc.bzl", "shardc_library")

package(default_visibility = ["//core:compiler"])

shardc_library(
    name = "partition",
    srcs = glob(
        ["*.cc"],
        exclude = ["*_test.cc"],
    ),
    hdrs = glob(["*.h"]),
    deps = [
        "//core/device",
        "//core/lower",
        "//core/plan",
        "//core/propagate",
        "//core/schedule",
        "//core/simplify",
    ],
)
