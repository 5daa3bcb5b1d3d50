load("//core:stages.bzl", "shardc_stage", "stage_tests")

shardc_stage(
    name = "ir",
    hdrs = [
        "annotation.h",
        "attribute_keys.h",
        "attributes.h",
        "axis.h",
        "collective.h",
        "compiled.h",
        "device_program.h",
        "exact_identity.h",
        "inlined_calls.h",
        "literal.h",
        "mesh.h",
        "op_classes.h",
        "op_kind.h",
        "origins.h",
        "parse_type.h",
        "program.h",
        "reasons.h",
        "replica_groups.h",
        "reshard_plan.h",
        "scalar.h",
        "sharding.h",
        "spec.h",
        "tables.h",
        "translate.h",
        "type.h",
    ],
    uses = ["base"],
)

stage_tests(
    name = "tests",
)
