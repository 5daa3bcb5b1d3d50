load("//bazel:cc.bzl", "shardc_binary")

shardc_binary(
    name = "solve",
    testonly = True,
    srcs = glob([
        "*.cc",
        "*.h",
    ]),
    deps = [
        "//core:insides",
    ],
)
