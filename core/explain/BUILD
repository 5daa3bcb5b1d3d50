load("//core:stages.bzl", "shardc_stage", "stage_tests")

shardc_stage(
    name = "explain",
    hdrs = [
        "breakdown.h",
        "causes.h",
        "constraints.h",
        "editor.h",
        "edits.h",
        "findings.h",
        "plan_facts.h",
        "remedies.h",
        "scope_tree.h",
        "selection.h",
        "sites.h",
        "values.h",
        "warn/fallbacks.h",
        "warn/host.h",
        "warn/unknowns.h",
        "warn/warn.h",
    ],
    uses = [
        "base",
        "cost",
        "ir",
        "ops",
        "plan",
        "propagate",
    ],
)

stage_tests(
    name = "tests",
    deps = ["//tests/random:generator"],
)
