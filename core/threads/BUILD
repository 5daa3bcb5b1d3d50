load("//core:stages.bzl", "shardc_stage", "stage_tests")

shardc_stage(
    name = "threads",
    hdrs = [
        "parallel.h",
        "trial_context.h",
    ],
    uses = ["base"],
)

stage_tests(
    name = "tests",
)
