load("//bazel:cc.bzl", "shardc_library")

shardc_library(
    name = "api",
    srcs = glob(
        [
            "*.cc",
            "*.h",
        ],
        exclude = ["api.h"],
    ),
    hdrs = ["api.h"],
    headers = "protobuf",
    visibility = ["//visibility:public"],
    deps = [
        "//core/annotate",
        "//core/base",
        "//core/check",
        "//core/export",
        "//core/export:shard",
        "//core/ir:parse_type",
        "//core/ops",
        "//core/ops/types:validate",
        "//core/partition",
        "//core/propagate",
        "//core/read",
        "//core/read:decode",
        "//core/read:limit_errors",
        "//core/read:mlir_text",
        "//core/read:op_builder",
        "//core/reshard",
        "//core/schedule",
        "//core/sharding:spec",
        "//core/varying",
        "//core/verify",
        "//proto:messages",
        "@prefix//:crypto",
    ],
)
