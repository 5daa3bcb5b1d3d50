load("//bazel:cc.bzl", "shardc_library", "shardc_test")

package(default_visibility = ["//core:compiler"])

shardc_library(
    name = "verify",
    srcs = [
        "budget.cc",
        "compare.cc",
        "devices.cc",
        "inputs.cc",
        "interpreter.cc",
        "lifetimes.cc",
        "local_op.cc",
        "network.cc",
        "scalar_program.cc",
        "simulator.cc",
        "verify.cc",
    ],
    hdrs = [
        "budget.h",
        "compare.h",
        "devices.h",
        "inputs.h",
        "interpreter.h",
        "lifetimes.h",
        "local_op.h",
        "network.h",
        "scalar_program.h",
        "simulator.h",
        "verify.h",
    ],
    deps = [
        "//core/base",
        "//core/base:random",
        "//core/device",
        "//core/ir",
        "//core/ir:exact_identity",
        "//core/ir:literal",
        "//core/ops",
        "//core/ops/eval",
        "//core/ops/types:shapes",
    ],
)

shardc_test(
    name = "verify_test",
    srcs = ["verify_test.cc"],
    deps = [
        ":verify",
        "//core/ops",
        "//core/ops/types:validate",
        "//core/partition",
        "//core/propagate",
        "//core/read",
    ],
)
