load("//core:stages.bzl", "shardc_stage", "stage_tests")

shardc_stage(
    name = "api",
    hdrs = [
        "api.h",
        "checks.h",
        "figures.h",
        "saved_plan.h",
    ],
    headers = "protobuf",
    uses = [
        "base",
        "check",
        "cost",
        "explain",
        "formats",
        "ir",
        "ops",
        "plan",
        "propagate",
        "search",
    ],
    deps = [
        "//proto:messages",
        "@prefix//:crypto",
    ],
)

stage_tests(
    name = "tests",
    data = ["//tests/compiled"],
    deps = [":api"],
)
