"""The shardc command as a toolchain, which runs on the execution platform."""

TOOLCHAIN_TYPE = Label("//client/bazel:toolchain_type")

_LINUX_X86_64 = [Label("@platforms//os:linux"), Label("@platforms//cpu:x86_64")]

def _tool_impl(ctx):
    files = depset([ctx.executable.shardc] + ctx.files.libraries)
    return platform_common.ToolchainInfo(shardc = ctx.executable.shardc, files = files)

_tool = rule(
    _tool_impl,
    attrs = {
        "libraries": attr.label_list(allow_files = True, cfg = "exec"),
        "shardc": attr.label(allow_single_file = True, cfg = "exec", executable = True, mandatory = True),
    },
)

def shardc_toolchain(name, shardc, libraries = []):
    """Declares a toolchain to register: the executable `shardc`, and the files that it loads."""
    _tool(name = name + "_tool", shardc = shardc, libraries = libraries, tags = ["manual"])
    native.toolchain(
        name = name,
        exec_compatible_with = _LINUX_X86_64,
        toolchain = name + "_tool",
        toolchain_type = TOOLCHAIN_TYPE,
        visibility = ["//visibility:public"],
    )
