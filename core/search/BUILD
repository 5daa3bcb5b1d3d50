load("//core:stages.bzl", "shardc_stage", "stage_tests")

shardc_stage(
    name = "search",
    hdrs = [
        "partition.h",
        "sweep_axes.h",
        "sweep_meshes.h",
    ] + glob(["auto/*.h"]),
    uses = [
        "base",
        "cost",
        "explain",
        "fold",
        "formats",
        "ir",
        "lower",
        "ops",
        "plan",
        "propagate",
        "threads",
    ],
)

stage_tests(
    name = "tests",
    deps = [
        "//tests/random:generator",
        "//tests/random:trial",
    ],
)
