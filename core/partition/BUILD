load("//bazel:cc.bzl", "shardc_library", "shardc_test")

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
        "//core/hardware",
        "//core/lower",
        "//core/plan",
        "//core/propagate",
        "//core/schedule",
        "//core/simplify",
        "//core/timeline",
    ],
)

shardc_test(
    name = "partition_test",
    srcs = ["partition_test.cc"],
    deps = [
        ":partition",
        "//core/check",
        "//core/ops/types:validate",
        "//core/read",
        "//core/schedule",
        "//core/verify",
    ],
)
