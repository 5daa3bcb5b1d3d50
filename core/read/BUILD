load("//bazel:cc.bzl", "shardc_library", "shardc_test")

package(default_visibility = ["//core:compiler"])

shardc_library(
    name = "limit_errors",
    hdrs = ["limit_errors.h"],
    deps = ["//core/base"],
)

shardc_library(
    name = "code_owner",
    hdrs = ["code_owner.h"],
    deps = ["//core/base"],
)

# The lexical layer, for readers of any MLIR dialect.
shardc_library(
    name = "mlir_text",
    srcs = [
        "cursor.cc",
        "location_reader.cc",
        "type_reader.cc",
        "value_scopes.cc",
    ],
    hdrs = [
        "cursor.h",
        "location_reader.h",
        "mlir_text.h",
        "type_reader.h",
        "value_scopes.h",
    ],
    deps = [
        ":code_owner",
        ":limit_errors",
        "//core/ir",
    ],
)

shardc_library(
    name = "decode",
    srcs = ["decode.cc"],
    hdrs = ["decode.h"],
    visibility = ["//visibility:public"],
    deps = [
        "//core/base",
        "@prefix//:deflate",
    ],
)

shardc_library(
    name = "inline",
    srcs = ["inline.cc"],
    hdrs = [
        "function_table.h",
        "inline.h",
    ],
    deps = [
        ":code_owner",
        ":limit_errors",
        "//core/ir",
    ],
)

shardc_library(
    name = "op_builder",
    srcs = [
        "einsum.cc",
        "op_builder.cc",
    ],
    hdrs = [
        "einsum.h",
        "op_builder.h",
    ],
    deps = [
        "//core/ir",
        "//core/ir:literal",
    ],
)

shardc_library(
    name = "hlo_import",
    srcs = [
        "hlo_import.cc",
        "hlo_sharding.cc",
        "hlo_sharding.h",
        "manual_regions.cc",
        "manual_regions.h",
    ],
    hdrs = ["hlo_import.h"],
    visibility = ["//visibility:private"],
    deps = [
        ":limit_errors",
        ":mlir_text",
        ":op_builder",
        "//core/ir",
        "//core/syntax",
    ],
)

shardc_library(
    name = "stablehlo",
    srcs = [
        "attribute_reader.cc",
        "attribute_reader.h",
        "attribute_values.cc",
        "attribute_values.h",
        "expand.cc",
        "expand.h",
        "op_form.cc",
        "op_form.h",
        "op_reader.cc",
        "op_reader.h",
        "sharding_reader.cc",
        "sharding_reader.h",
        "stablehlo.cc",
    ],
    hdrs = ["stablehlo.h"],
    visibility = ["//visibility:private"],
    deps = [
        ":hlo_import",
        ":inline",
        ":limit_errors",
        ":mlir_text",
        ":op_builder",
        "//core/ir",
        "//core/ir:literal",
        "//core/ops",
        "//core/syntax",
    ],
)

shardc_library(
    name = "read",
    srcs = ["read.cc"],
    hdrs = ["read.h"],
    deps = [
        ":decode",
        ":stablehlo",
        "//core/ir",
        "//core/read/shard",
    ],
)

filegroup(
    name = "testdata",
    srcs = glob(["testdata/*"]),
)

shardc_test(
    name = "read_test",
    srcs = ["read_test.cc"],
    data = [":testdata"],
    deps = [
        ":op_builder",
        ":read",
        "//core/export:print",
        "//core/ops/types:validate",
        "@prefix//:deflate",
    ],
)
