load("//core:stages.bzl", "shardc_stage", "stage_tests")

shardc_stage(
    name = "plan",
    hdrs = [
        "baseline.h",
        "choices.h",
        "graph.h",
        "layouts.h",
        "plan.h",
        "reshard/resharder.h",
        "restructure/restructure.h",
        "simplify/analysis.h",
        "simplify/simplify.h",
        "solver/problem.h",
        "solver/solver.h",
        "time_prices.h",
    ],
    uses = [
        "base",
        "cost",
        "ir",
        "ops",
        "propagate",
    ],
)

stage_tests(
    name = "tests",
    data = [
        "//tests/corpus",
        "//tests/reshard",
    ],
    deps = ["//tests/random:generator"],
)
