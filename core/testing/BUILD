load("//bazel:cc.bzl", "shardc_library")

package(default_visibility = ["//core:compiler"])

shardc_library(
    name = "plan_text",
    testonly = True,
    hdrs = ["plan_text.h"],
    deps = [
        "//core/ops/types:validate",
        "//core/partition",
        "//core/propagate",
        "//core/read",
    ],
)
