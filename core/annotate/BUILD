load("//bazel:cc.bzl", "shardc_library")

package(default_visibility = ["//core:compiler"])

shardc_library(
    name = "annotate",
    srcs = [
        "annotate.cc",
        "refine_types.cc",
        "refine_types.h",
        "regroup.cc",
        "regroup.h",
        "replace_mesh.cc",
        "replace_mesh.h",
        "select.cc",
        "select.h",
    ],
    hdrs = ["annotate.h"],
    deps = [
        "//core/ir",
        "//core/ops",
        "//core/ops/types:validate",
        "//core/sharding:spec",
    ],
)
