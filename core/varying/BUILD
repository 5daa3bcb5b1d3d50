load("//bazel:cc.bzl", "shardc_library", "shardc_test")

package(default_visibility = ["//core:compiler"])

shardc_library(
    name = "varying",
    srcs = [
        "device_numbers.cc",
        "device_numbers.h",
        "varying.cc",
    ],
    hdrs = ["varying.h"],
    deps = [
        "//core/ir",
        "//core/ops",
        "//core/schedule:replica_groups",
    ],
)

shardc_test(
    name = "varying_test",
    srcs = ["varying_test.cc"],
    data = ["//tests/hard_cases"],
    deps = [
        ":varying",
        "//core/read",
    ],
)
