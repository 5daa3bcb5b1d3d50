load("//core:stages.bzl", "shardc_stage", "stage_tests")

shardc_stage(
    name = "api",
    hdrs = [
        "api.h",
        "checks.h",
        "compiled_module.h",
        "figures.h",
        "report.h",
        "saved_plan.h",
        "sweep.h",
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
        "threads",
    ],
    deps = [
        "//core/report:page",
        "//proto:messages",
    ],
)

stage_tests(
    name = "tests",
    data = ["//tests/compiled"],
    deps = [":api"],
)
