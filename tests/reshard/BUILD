filegroup(
    name = "reshard",
    srcs = glob(
        ["*"],
        exclude = [
            "BUILD",
            "README.md",
        ],
    ),
    visibility = ["//visibility:public"],
)
