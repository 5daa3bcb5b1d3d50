load("//bazel:cc.bzl", "shardc_library", "shardc_test")

package(default_visibility = ["//core:compiler"])

shardc_library(
    name = "timeline",
    srcs = glob(
        ["*.cc"],
        exclude = ["*_test.cc"],
    ),
    hdrs = glob(["*.h"]),
    deps = [
        "//core/device",
        "//core/hardware",
        "//core/ops",
        "//core/ops:cost",
        "//core/schedule",
    ],
)

shardc_test(
    name = "timeline_test",
    size = "small",
    srcs = ["timeline_test.cc"],
    deps = [
        ":timeline",
        "//core/sharding:spec",
        "//core/testing:plan_text",
    ],
)
