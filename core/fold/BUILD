load("//core:stages.bzl", "shardc_stage", "stage_tests")

shardc_stage(
    name = "fold",
    hdrs = ["repeats.h"],
    uses = ["base"],
)

stage_tests(
    name = "tests",
)
