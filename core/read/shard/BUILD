load("//bazel:cc.bzl", "shardc_library", "shardc_test")

package(default_visibility = ["//core:compiler"])

shardc_library(
    name = "shard",
    srcs = [
        "body_reader.cc",
        "body_reader.h",
        "collectives.cc",
        "linalg.cc",
        "pointwise.cc",
        "reader.cc",
        "tensors.cc",
        "written_op.cc",
        "written_op.h",
    ],
    hdrs = ["reader.h"],
    deps = [
        "//core/ir",
        "//core/ir:literal",
        "//core/read:inline",
        "//core/read:limit_errors",
        "//core/read:mlir_text",
        "//core/read:op_builder",
    ],
)

shardc_test(
    name = "shard_test",
    srcs = ["shard_test.cc"],
    data = glob(["testdata/*"]) + ["//tests/mlir_mesh"],
    deps = [
        "//core/check",
        "//core/export:shard",
        "//core/schedule",
        "//core/testing:plan_text",
        "//core/verify",
        "@prefix//:protobuf",
    ],
)
