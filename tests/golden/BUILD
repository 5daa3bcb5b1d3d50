load("//bazel:cc.bzl", "shardc_test")

shardc_test(
    name = "golden_test",
    srcs = ["golden_test.cc"],
    data = glob(["*.mlir"]),
    deps = ["//tests/support"],
)
