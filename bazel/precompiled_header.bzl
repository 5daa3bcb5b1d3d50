"""Precompiled library headers.

Parsing Abseil, GoogleTest or gRPC takes several times as long as compiling a file that uses them,
so it is done once.
"""

load("@bazel_tools//tools/build_defs/cc:action_names.bzl", "ACTION_NAMES")
load("@bazel_tools//tools/cpp:toolchain_utils.bzl", "find_cpp_toolchain", "use_cpp_toolchain")

def _precompiled_header_impl(ctx):
    toolchain = find_cpp_toolchain(ctx)
    features = cc_common.configure_features(ctx = ctx, cc_toolchain = toolchain)
    action = {"action_name": ACTION_NAMES.cpp_compile, "feature_configuration": features}
    variables = cc_common.create_compile_variables(
        feature_configuration = features,
        cc_toolchain = toolchain,
        user_compile_flags = ctx.fragments.cpp.copts + ctx.fragments.cpp.cxxopts + ctx.attr.copts,
    )
    output = ctx.actions.declare_file(ctx.label.name + ".pch")

    # The output records the path of every file that it read. With no source file of its own, it
    # holds none of this checkout, and stays valid in a shared cache.
    args = ctx.actions.args()
    args.add_all(cc_common.get_memory_inefficient_command_line(variables = variables, **action))
    args.add_all(ctx.attr.headers, before_each = "-include")
    args.add_all(["-fpch-instantiate-templates", "-Xclang", "-fno-pch-timestamp"])
    args.add_all(["-c", "-x", "c++-header", "/dev/null", "-o", output])
    ctx.actions.run(
        executable = cc_common.get_tool_for_action(**action),
        arguments = [args],
        inputs = [ctx.file._packages],
        outputs = [output],
        mnemonic = "PrecompileHeader",
    )
    return DefaultInfo(files = depset([output]))

precompiled_header = rule(
    _precompiled_header_impl,
    doc = "Precompiles `headers`, for files that are compiled with the same `copts`.",
    attrs = {
        "copts": attr.string_list(),
        "headers": attr.string_list(),
        "_cc_toolchain": attr.label(default = "@bazel_tools//tools/cpp:current_cc_toolchain"),
        "_packages": attr.label(default = "@prefix//:packages.txt", allow_single_file = True),
    },
    fragments = ["cpp"],
    toolchains = use_cpp_toolchain(),
)
