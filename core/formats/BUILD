load("//core:stages.bzl", "shardc_stage", "stage_tests")

shardc_stage(
    name = "formats",
    hdrs = [
        "attribute_names.h",
        "exchanges.h",
        "export/collectives.h",
        "export/digest.h",
        "export/locations.h",
        "export/shard.h",
        "export/stablehlo.h",
        "hlo/read.h",
        "overrides/annotate.h",
        "overrides/kernels.h",
        "read.h",
        "text/cursor.h",
        "text/einsum.h",
        "text/entry.h",
        "text/frontend_attributes.h",
        "text/limit_errors.h",
        "text/type_reader.h",
    ],
    uses = [
        "base",
        "ir",
        "ops",
    ],
)

filegroup(
    name = "testdata",
    srcs = glob(["**/testdata/*"]),
    visibility = ["//core:tests"],
)

stage_tests(
    name = "tests",
    data = [
        ":testdata",
        "//tests/mlir_mesh",
    ],
    deps = ["@prefix//:zlib"],
)
