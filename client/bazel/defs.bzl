"""shardc_plan and shardc_test, for any workspace. See docs/build-farms.md."""

load(":settings.bzl", "TextInfo")
load(":toolchain.bzl", "TOOLCHAIN_TYPE")

_SUFFIXES = {
    "json": ".plan.json",
    "markdown": ".plan.md",
    "shard": ".shard.mlir",
    "stablehlo": ".stablehlo.mlir",
    "text": ".plan.txt",
    "trace": ".trace.json",
}

_BUDGETS = ["max_bytes", "max_collectives", "max_fused_memory", "max_memory", "max_step_seconds"]

# Each is the flag of `shardc compile` that has its name.
_TEXT_FLAGS = ["hardware", "mesh", "tolerance"] + _BUDGETS
_SWITCHES = ["allow_inexact", "only_worse", "strict"]

_ATTRS = {
    "allow": attr.string_list(doc = "Codes of warnings that `strict` lets pass."),
    "arguments": attr.string_dict(doc = "Specs by position, name or glob, as for --arg."),
    "audit": attr.bool(doc = "Whether `src` is what XLA compiled, whatever its name."),
    "data": attr.label_list(doc = "Files that `flags` name.", allow_files = True),
    "flags": attr.string_list(doc = "More flags, subject to $(execpath) and $(rootpath)."),
    "hardware_file": attr.label(doc = "A profile, in place of `hardware`.", allow_single_file = True),
    "results": attr.string_dict(doc = "Specs, as for --result."),
    "server": attr.string(doc = "HOST:PORT. By default, the value of the :server flag."),
    "server_version": attr.string(doc = "By default, that of the toolchain.", default = "same"),
    "src": attr.label(doc = "The program, or as NAME.hlo what XLA compiled.", allow_single_file = True, mandatory = True),
    "_server": attr.label(default = ":server"),
} | {name: attr.string() for name in _TEXT_FLAGS} | {name: attr.bool() for name in _SWITCHES}

def _flag(attribute):
    return "--" + attribute.replace("_", "-")

def _server(ctx):
    return ctx.attr.server or ctx.attr._server[TextInfo].value

def _server_flags(ctx):
    if not _server(ctx):
        return ["--server=local"]  # Whatever $SHARDC_SERVER says.

    # Bazel cannot see the server, so its version must stand in the action's key: either here, or
    # as that of the tool, which is an input.
    if not ctx.attr.server_version:
        fail("server_version is empty, so a cached plan could be from any version of shardc.")
    return ["--server=" + _server(ctx), "--server-version=" + ctx.attr.server_version]

def _command_line(ctx, path_of):
    """The arguments of shardc. `path_of` says where a file is when they run."""
    if ctx.attr.hardware and ctx.file.hardware_file:
        fail("Give hardware or hardware_file, not both.")
    compiled = ctx.attr.audit or ctx.file.src.basename.endswith((".hlo", ".hlo.gz"))
    words = ["audit" if compiled else "compile", path_of(ctx.file.src)]
    words += [_flag(name) + "=" + getattr(ctx.attr, name) for name in _TEXT_FLAGS if getattr(ctx.attr, name)]
    words += [_flag(name) for name in _SWITCHES if getattr(ctx.attr, name)]
    words += ["--allow=" + code for code in ctx.attr.allow]
    words += ["--arg=%s=%s" % item for item in ctx.attr.arguments.items()]
    words += ["--result=%s=%s" % item for item in ctx.attr.results.items()]
    if ctx.file.hardware_file:
        words.append("--hardware=./" + path_of(ctx.file.hardware_file))
    return words + _server_flags(ctx) + [ctx.expand_location(flag, ctx.attr.data) for flag in ctx.attr.flags]

def _inputs(ctx):
    return ctx.files.src + ctx.files.hardware_file + ctx.files.data

def _network(ctx):
    return {"requires-network": "1"} if _server(ctx) else {}

def _plan_impl(ctx):
    tool = ctx.toolchains[TOOLCHAIN_TYPE]
    plan = ctx.actions.declare_file(ctx.label.name + _SUFFIXES[ctx.attr.format])
    args = ctx.actions.args()
    args.add_all(_command_line(ctx, lambda file: file.path))
    args.add_all(["--format", ctx.attr.format, "--output", plan])

    # With every argument in the file, all targets share one worker.
    args.use_param_file("@%s", use_always = True)
    args.set_param_file_format("multiline")
    ctx.actions.run(
        executable = tool.shardc,
        arguments = [args],
        inputs = _inputs(ctx),
        outputs = [plan],
        tools = tool.files,
        toolchain = TOOLCHAIN_TYPE,
        execution_requirements = {"supports-multiplex-workers": "1", "supports-workers": "1"} | _network(ctx),
        mnemonic = "ShardcPlan",
        progress_message = "Sharding %{input}",
    )
    return DefaultInfo(files = depset([plan]), runfiles = ctx.runfiles([plan]))

_plan = rule(
    _plan_impl,
    attrs = _ATTRS | {"format": attr.string(default = "json", values = _SUFFIXES.keys())},
    toolchains = [TOOLCHAIN_TYPE],
)

# Both scripts start in their runfiles. The plan itself is of no interest, only what is said of it.
_SCRIPT = """#!/bin/sh
{command} >/dev/null
status=$?
{ending}
exit $status
"""

def _quoted(word):
    return "'" + word.replace("'", "'\\''") + "'"

def _script(ctx, more_words, more_files, ending):
    tool = ctx.toolchains[TOOLCHAIN_TYPE]
    words = ["./" + tool.shardc.short_path] + _command_line(ctx, lambda file: file.short_path)
    command = " ".join([_quoted(word) for word in words] + more_words)
    script = ctx.actions.declare_file(ctx.label.name + ".sh")
    ctx.actions.write(script, _SCRIPT.format(command = command, ending = ending), is_executable = True)
    runfiles = ctx.runfiles(_inputs(ctx) + more_files, transitive_files = tool.files)
    return DefaultInfo(executable = script, runfiles = runfiles)

def _package_path(ctx, name):
    return ctx.label.package + "/" + name if ctx.label.package else name

def _test_impl(ctx):
    words, ending = [], ""
    if ctx.attr.baseline:
        found = ctx.files.found_baseline
        words = ["--baseline", _quoted(found[0].short_path if found else _package_path(ctx, ctx.attr.baseline))]
        advice = "To update the baseline: bazel run //%s:%s.update" % (ctx.label.package, ctx.label.name)
        ending = "case $status in 1 | 2) echo; echo %s ;; esac" % _quoted(advice)
    return [_script(ctx, words, ctx.files.found_baseline, ending), testing.ExecutionInfo(_network(ctx))]

_shardc_test = rule(
    _test_impl,
    attrs = _ATTRS | {"baseline": attr.string(), "found_baseline": attr.label_list(allow_files = True)},
    test = True,
    toolchains = [TOOLCHAIN_TYPE],
)

def _update_impl(ctx):
    path = _package_path(ctx, ctx.attr.baseline)
    in_source_tree = '"${BUILD_WORKSPACE_DIRECTORY:?use bazel run}"/' + _quoted(path)
    ending = "[ $status = 0 ] && echo %s" % _quoted(path + " is up to date")
    return _script(ctx, ["--update-baseline", "--baseline", in_source_tree], [], ending)

_update = rule(
    _update_impl,
    attrs = _ATTRS | {"baseline": attr.string()},
    executable = True,
    toolchains = [TOOLCHAIN_TYPE],
)

def _with_budgets_as_text(attributes):
    """Bazel's integer attributes stop at 2**31, and cannot tell 0 from absent."""
    return {
        name: str(value) if name in _BUDGETS and type(value) in ["int", "float"] else value
        for name, value in attributes.items()
    }

def shardc_plan(name, **kwargs):
    """Compiles `src` to a file in `format`. The build fails if a budget is broken."""
    _plan(name = name, **_with_budgets_as_text(kwargs))

def shardc_test(name, baseline = None, size = "small", **kwargs):
    """Tests that `src` compiles, keeps its budgets and matches its baseline.

    `baseline` is the path of a file in this package. `bazel run NAME.update` creates or updates it.
    """
    attributes = _with_budgets_as_text(kwargs)
    if not baseline:
        _shardc_test(name = name, size = size, **attributes)
        return
    baseline = baseline.removeprefix(":")
    if ":" in baseline or baseline.startswith(("/", "@")):
        fail("baseline must be the path of a file in this package, not " + baseline)

    # A glob, so that a baseline that is yet to be made fails the test and not the build.
    found = native.glob([baseline], allow_empty = True)
    _shardc_test(name = name, size = size, baseline = baseline, found_baseline = found, **attributes)
    shared = {key: value for key, value in attributes.items() if key in _ATTRS or key == "visibility"}
    _update(name = name + ".update", baseline = baseline, tags = ["manual"], testonly = True, **shared)
