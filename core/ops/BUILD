load("//core:stages.bzl", "shardc_stage", "stage_tests")

shardc_stage(
    name = "ops",
    hdrs = [
        "attribute_syntax.h",
        "builder.h",
        "callback.h",
        "eval/element.h",
        "eval/evals.h",
        "eval/evaluation.h",
        "eval/fold.h",
        "eval/ranges.h",
        "eval/scalar_program.h",
        "eval/tensor.h",
        "fingerprint.h",
        "link_kind.h",
        "local/exchange.h",
        "local/local_form.h",
        "local/op_layout.h",
        "loops.h",
        "memory_kinds.h",
        "op_names.h",
        "reordering.h",
        "rewrites.h",
        "rule.h",
        "rule_set.h",
        "rules/rules.h",
        "sizes/refine.h",
        "sizes/static_form.h",
        "slack.h",
        "slicing.h",
        "table.h",
        "types/shape_check.h",
        "types/validate.h",
        "user_collectives.h",
        "work/kernels.h",
    ],
    uses = [
        "base",
        "ir",
    ],
)

stage_tests(
    name = "tests",
    data = ["//core/formats:testdata"],
)
