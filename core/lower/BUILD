load("//core:stages.bzl", "shardc_stage", "stage_tests")

shardc_stage(
    name = "lower",
    hdrs = ["lower.h"],
    uses = [
        "base",
        "cost",
        "ir",
        "ops",
        "plan",
    ],
)

stage_tests(
    name = "tests",
)
