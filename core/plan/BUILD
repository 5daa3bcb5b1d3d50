load("//bazel:cc.bzl", "shardc_library", "shardc_test")

package(default_visibility = ["//core:compiler"])

shardc_library(
    name = "plan",
    srcs = glob(
        ["*.cc"],
        exclude = ["*_test.cc"],
    ),
    hdrs = glob(["*.h"]),
    deps = [
        "//core/hardware",
        "//core/local",
        "//core/ops",
        "//core/ops:cost",
        "//core/reshard",
        "//core/simplify",
    ],
)

shardc_test(
    name = "min_cut_test",
    srcs = ["min_cut_test.cc"],
    deps = [
        ":plan",
    ],
)
