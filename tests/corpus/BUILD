filegroup(
    name = "corpus",
    srcs = glob(
        ["*"],
        exclude = [
            "BUILD",
            "README.md",
        ],
    ),
    visibility = ["//visibility:public"],
)
