load("//bazel:cc.bzl", "shardc_library", "shardc_test")

package(default_visibility = ["//core:compiler"])

shardc_library(
    name = "propagate",
    srcs = [
        "build_graph.cc",
        "build_graph.h",
        "constraints.cc",
        "constraints.h",
        "graph.cc",
        "graph.h",
        "journal.cc",
        "journal.h",
        "link_set.h",
        "link_stepper.cc",
        "link_stepper.h",
        "propagate.cc",
        "provenance.cc",
        "solve.cc",
        "solve.h",
        "state.cc",
        "state.h",
        "step.cc",
        "step.h",
    ],
    hdrs = [
        "propagate.h",
        "provenance.h",
    ],
    deps = [
        "//core/ir",
        "//core/ops",
    ],
)

shardc_test(
    name = "propagate_test",
    srcs = ["propagate_test.cc"],
    deps = [
        ":propagate",
        "//core/read",
    ],
)
