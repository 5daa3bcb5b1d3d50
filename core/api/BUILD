load("//bazel:cc.bzl", "shardc_library", "shardc_test")

shardc_library(
    name = "api",
    srcs = glob(
        [
            "*.cc",
            "*.h",
        ],
        exclude = [
            "api.h",
            "*_test.cc",
        ],
    ),
    hdrs = ["api.h"],
    headers = "protobuf",
    visibility = ["//visibility:public"],
    deps = [
        "//core/annotate",
        "//core/base",
        "//core/check",
        "//core/explain",
        "//core/export",
        "//core/export:shard",
        "//core/hardware",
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
        "//core/timeline",
        "//core/varying",
        "//core/verify",
        "//core/warn",
        "//proto:messages",
        "@prefix//:crypto",
    ],
)

shardc_test(
    name = "request_digest_test",
    size = "small",
    srcs = ["request_digest_test.cc"],
    deps = [
        ":api",
        "@prefix//:crypto",
    ],
)
