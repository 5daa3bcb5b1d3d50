load("//bazel:cc.bzl", "shardc_library", "shardc_test")

package(default_visibility = ["//core:compiler"])

shardc_library(
    name = "reshard",
    srcs = [
        "construct.cc",
        "construct.h",
        "meshes.cc",
        "problem.cc",
        "problem.h",
        "resharder.cc",
        "search.cc",
        "search.h",
    ],
    hdrs = [
        "meshes.h",
        "resharder.h",
    ],
    deps = ["//core/ir"],
)

shardc_test(
    name = "reshard_test",
    srcs = ["reshard_test.cc"],
    data = ["//tests/reshard"],
    deps = [
        ":reshard",
        "//core/ir:parse_type",
        "//core/sharding:spec",
        "@prefix//:protobuf",
    ],
)
