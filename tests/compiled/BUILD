filegroup(
    name = "compiled",
    srcs = glob(["*.hlo"]),
    visibility = ["//visibility:public"],
)
