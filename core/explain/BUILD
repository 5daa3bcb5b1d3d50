load("//bazel:cc.bzl", "shardc_library", "shardc_test")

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

shardc_test(
    name = "explain_test",
    srcs = ["explain_test.cc"],
    deps = [
        ":explain",
        "//core/ops/types:validate",
        "//core/partition",
        "//core/read",
        "//core/sharding:spec",
        "//tests/random:generator",
    ],
)
