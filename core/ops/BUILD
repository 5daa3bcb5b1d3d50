load("//bazel:cc.bzl", "shardc_library", "shardc_test")

package(default_visibility = ["//core:compiler"])

shardc_library(
    name = "ops",
    srcs = [
        "rule.cc",
        "rule_set.cc",
        "slicing.cc",
        "table.cc",
        "window.cc",
    ] + glob(["rules/*.cc"]),
    hdrs = [
        "rule.h",
        "rule_set.h",
        "rules/rules.h",
        "slicing.h",
        "table.h",
        "window.h",
    ],
    implementation_deps = [":infinities"],
    deps = [
        ":slicing_names",
        "//core/ir",
        "//core/ops/eval",
        "//core/ops/types:shapes",
    ],
)

shardc_library(
    name = "infinities",
    srcs = ["infinities.cc"],
    hdrs = ["infinities.h"],
    deps = [
        "//core/ir",
        "//core/ir:literal",
    ],
)

shardc_library(
    name = "cost",
    srcs = ["cost.cc"],
    hdrs = ["cost.h"],
    deps = [
        "//core/ir",
        "//core/ir:literal",
    ],
)

shardc_test(
    name = "rule_test",
    srcs = ["rule_test.cc"],
    deps = [
        ":ops",
        "//core/read",
    ],
)

shardc_library(
    name = "slicing_names",
    hdrs = ["slicing_names.h"],
)
