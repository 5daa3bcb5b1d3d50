filegroup(
    name = "mlir_mesh",
    srcs = glob(
        ["*"],
        exclude = [
            "BUILD",
            "README.md",
        ],
    ),
    visibility = ["//visibility:public"],
)
