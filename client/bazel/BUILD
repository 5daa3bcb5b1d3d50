# Other workspaces load this package, so it must need nothing of shardc's own build.
load(":settings.bzl", "text_flag")

package(default_visibility = ["//visibility:public"])

toolchain_type(name = "toolchain_type")

# --@shardc//client/bazel:server=HOST:PORT sends there every target that names no server itself.
text_flag(
    name = "server",
    build_setting_default = "",
)
