load("//bazel:cc.bzl", "shardc_library")

package(default_visibility = ["//core:compiler"])

shardc_library(
    name = "ops",
    hdrs = [
        "rule.h",
        "rule_set.h",
        "table.h",
    ],
    deps = ["//core/ir"],
)

shardc_library(
    name = "cost",
    hdrs = ["cost.h"],
    deps = ["//core/ir"],
)
