load("//bazel:cc.bzl", "shardc_library", "shardc_test")

package(default_visibility = ["//core:compiler"])

shardc_library(
    name = "annotate",
    srcs = [
        "annotate.cc",
        "refine_types.cc",
        "refine_types.h",
        "regroup.cc",
        "replace_mesh.cc",
        "replace_mesh.h",
        "select.cc",
    ],
    hdrs = [
        "annotate.h",
        "regroup.h",
        "select.h",
    ],
    deps = [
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
