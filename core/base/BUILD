load("//core:stages.bzl", "shardc_stage", "stage_tests")

shardc_stage(
    name = "base",
    hdrs = [
        "allowances.h",
        "amounts.h",
        "arithmetic.h",
        "context.h",
        "decode.h",
        "diagnostic.h",
        "figure.h",
        "flags.h",
        "heap.h",
        "id.h",
        "interner.h",
        "key_table.h",
        "limits.h",
        "names.h",
        "pace.h",
        "random.h",
        "scope.h",
        "select.h",
        "sha256.h",
        "status_macros.h",
        "tls_files.h",
    ],
    deps = [
        "@prefix//:absl",
        "@prefix//:crypto",
        "@prefix//:zlib_ng",
    ],
)

stage_tests(
    name = "tests",
)
