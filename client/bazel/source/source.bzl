"""Builds shardc inside another workspace, whose own C++ toolchain and options stay as they are."""

load("//bazel:repositories.bzl", "conda_prefix")

_OPTION = "//command_line_option:"

# What the other workspace sets for its own compiler, and ours may not take.
_CLEARED = [_OPTION + name for name in ["copt", "cxxopt", "features", "linkopt", "per_file_copt"]]

def _own_compiler_impl(_settings, _attr):
    toolchains = {_OPTION + "extra_toolchains": [str(Label("@prefix//:toolchain"))]}
    return toolchains | {option: [] for option in _CLEARED}

_own_compiler = transition(
    implementation = _own_compiler_impl,
    inputs = [],
    outputs = [_OPTION + "extra_toolchains"] + _CLEARED,
)

def _with_own_compiler_impl(ctx):
    link = ctx.actions.declare_file(ctx.label.name)
    ctx.actions.symlink(output = link, target_file = ctx.executable.binary, is_executable = True)
    return DefaultInfo(executable = link)

with_own_compiler = rule(
    _with_own_compiler_impl,
    doc = "`binary`, built by the compiler of @prefix.",
    attrs = {"binary": attr.label(cfg = _own_compiler, executable = True, mandatory = True)},
    executable = True,
)

# buildifier: disable=unnamed-macro
def shardc_from_source():
    """For a WORKSPACE file: declares @prefix, and registers the toolchain that is built with it."""
    conda_prefix(name = "prefix")
    native.register_toolchains(str(Label(":toolchain")))
