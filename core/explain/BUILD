load("//bazel:cc.bzl", "shardc_library")

package(default_visibility = ["//core:compiler"])

shardc_library(
    name = "explain",
    srcs = glob(
        ["*.cc"],
        exclude = ["*_test.cc"],
    ),
    hdrs = glob(["*.h"]),
    deps = [
        "//core/annotate",
        "//core/device",
        "//core/local",
        "//core/ops",
        "//core/propagate",
        "//core/reshard",
        "//core/schedule",
        "//core/simplify",
    ],
)
