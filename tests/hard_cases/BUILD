filegroup(
    name = "hard_cases",
    srcs = glob(
        ["*"],
        exclude = [
            "BUILD",
            "README.md",
        ],
    ),
    visibility = ["//visibility:public"],
)
