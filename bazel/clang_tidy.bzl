"""clang-tidy as one cached action per source file, with the flags that compile the file."""

load("@bazel_tools//tools/build_defs/cc:action_names.bzl", "ACTION_NAMES")
load("@bazel_tools//tools/cpp:toolchain_utils.bzl", "find_cpp_toolchain", "use_cpp_toolchain")

# clang-tidy lives in another environment than the compiler, so it is told where the compiler finds
# its headers. The two are builds of one Clang release and share the format of precompiled headers,
# but differ in the revision that validation would compare.
_SCRIPT = """
tidy=$1 compiler=$2 source=$3 stamp=$4
shift 4
"$tidy" --quiet --config-file=.clang-tidy "$source" -- "$@" -w -Xclang -fno-validate-pch \
  --config="$("$compiler" --version | sed -n 's/^Configuration file: //p')" \
  -resource-dir "$("$compiler" -print-resource-dir)" -ccc-install-dir "${compiler%/*}" &&
  touch "$stamp"
"""

def _compile_command(ctx, context):
    toolchain = find_cpp_toolchain(ctx)
    features = cc_common.configure_features(ctx = ctx, cc_toolchain = toolchain)
    action = {"action_name": ACTION_NAMES.cpp_compile, "feature_configuration": features}
    extra_inputs = getattr(ctx.rule.attr, "additional_compiler_inputs", [])
    variables = cc_common.create_compile_variables(
        feature_configuration = features,
        cc_toolchain = toolchain,
        user_compile_flags = [ctx.expand_location(flag, extra_inputs) for flag in ctx.rule.attr.copts],
        include_directories = context.includes,
        quote_include_directories = context.quote_includes,
        system_include_directories = context.system_includes,
        preprocessor_defines = depset(transitive = [context.defines, context.local_defines]),
    )
    flags = cc_common.get_memory_inefficient_command_line(variables = variables, **action)
    return cc_common.get_tool_for_action(**action), flags

def _clang_tidy_impl(target, ctx):
    if CcInfo not in target:
        return []
    sources = [file for file in getattr(ctx.rule.files, "srcs", []) if file.is_source and file.extension == "cc"]
    if not sources:
        return []
    context = target[CcInfo].compilation_context
    compiler, flags = _compile_command(ctx, context)
    inputs = ctx.files._settings + getattr(ctx.rule.files, "additional_compiler_inputs", [])
    stamps = []
    for source in sources:
        stamp = ctx.actions.declare_file("%s.tidy/%s" % (ctx.label.name, source.short_path))
        ctx.actions.run_shell(
            command = _SCRIPT,
            arguments = [ctx.attr.executable, compiler, source.path, stamp.path] + flags,
            inputs = depset([source] + inputs, transitive = [context.headers]),
            outputs = [stamp],
            mnemonic = "ClangTidy",
            progress_message = "Linting " + source.short_path,
        )
        stamps.append(stamp)
    return [OutputGroupInfo(clang_tidy = depset(stamps))]

clang_tidy = aspect(
    _clang_tidy_impl,
    doc = "Lints a target's sources, and the project's headers that they include.",
    attrs = {
        "executable": attr.string(doc = "The absolute path of clang-tidy."),
        "_cc_toolchain": attr.label(default = "@bazel_tools//tools/cpp:current_cc_toolchain"),
        "_settings": attr.label(default = "//:clang_tidy_settings"),
    },
    fragments = ["cpp"],
    toolchains = use_cpp_toolchain(),
)
