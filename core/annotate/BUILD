load("//bazel:cc.bzl", "shardc_library", "shardc_test")

package(default_visibility = ["//core:compiler"])

# The command selects tensors to draw by the same rules.
shardc_library(
    name = "select",
    srcs = ["select.cc"],
    hdrs = ["select.h"],
    visibility = [
        "//client:__pkg__",
        "//core:compiler",
    ],
    deps = ["//core/base"],
)

shardc_library(
    name = "annotate",
    srcs = [
        "annotate.cc",
        "refine_types.cc",
        "refine_types.h",
        "regroup.cc",
        "replace_mesh.cc",
        "replace_mesh.h",
    ],
    hdrs = [
        "annotate.h",
        "regroup.h",
    ],
    deps = [
        ":select",
        "//core/ir",
        "//core/ops",
        "//core/ops/types:validate",
        "//core/sharding:spec",
    ],
)

shardc_test(
    name = "annotate_test",
    srcs = ["annotate_test.cc"],
    deps = [
        ":annotate",
        "//core/read",
        "//core/sharding:spec",
    ],
)
