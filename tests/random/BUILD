load("//bazel:cc.bzl", "shardc_binary", "shardc_library", "shardc_test")

shardc_library(
    name = "generator",
    testonly = True,
    srcs = [
        "chains.cc",
        "generator.cc",
        "moves.cc",
        "patterns.cc",
        "recipe.cc",
        "sums.cc",
        "writer.cc",
        "writer.h",
    ],
    hdrs = [
        "generator.h",
        "recipe.h",
    ],
    headers = "gtest",
    visibility = ["//core:tests"],
    deps = [
        "//core:insides",
    ],
)

shardc_library(
    name = "trial",
    testonly = True,
    srcs = [
        "damage.cc",
        "survivors.cc",
        "trial.cc",
    ],
    hdrs = [
        "damage.h",
        "survivors.h",
        "trial.h",
    ],
    headers = "gtest",
    visibility = ["//core:tests"],
    deps = [
        "//core:insides",
    ],
)

shardc_binary(
    name = "random",
    testonly = True,
    srcs = ["main.cc"],
    headers = "gtest",
    deps = [
        ":generator",
        ":trial",
        "//core:insides",
        "@prefix//:absl_flags",
    ],
)

shardc_test(
    name = "random_test",
    srcs = ["random_test.cc"],
    data = glob(["found/*.mlir"]),
    deps = [
        ":generator",
        ":trial",
        "//tests/support",
    ],
)

shardc_library(
    name = "brute_force",
    testonly = True,
    srcs = [
        "brute_force.cc",
        "einsum_graph.cc",
    ],
    hdrs = [
        "brute_force.h",
        "einsum_graph.h",
    ],
    deps = ["//core:insides"],
)

shardc_test(
    name = "brute_force_test",
    srcs = ["brute_force_test.cc"],
    deps = [
        ":brute_force",
        "//tests/support",
    ],
)
