# A toolchain for workspaces that build shardc from source.
load("//client/bazel:toolchain.bzl", "shardc_toolchain")
load(":source.bzl", "with_own_compiler")

with_own_compiler(
    name = "shardc",
    binary = "//client:shardc",
    tags = ["manual"],
)

shardc_toolchain(
    name = "toolchain",
    shardc = ":shardc",
)
