"""A repository made from a release archive. It needs neither conda nor a C++ toolchain."""

_BUILD = """
load("{toolchain}", "shardc_toolchain")

exports_files(glob(["bin/*"]))

shardc_toolchain(
    name = "toolchain",
    libraries = glob(["lib/**"], allow_empty = True),
    shardc = "bin/shardc",
)
"""

def _unpack(ctx):
    """Returns the directory that holds the archive's files."""
    if bool(ctx.attr.path) == bool(ctx.attr.urls):
        fail("Give shardc_release either path or urls.")
    if ctx.attr.urls:
        if not ctx.attr.sha256:
            fail("Give shardc_release the sha256 of its archive.")
        ctx.download_and_extract(ctx.attr.urls, "unpacked", ctx.attr.sha256)
        return ctx.path("unpacked")
    path = ctx.workspace_root.get_child(ctx.attr.path)
    if not path.exists:
        fail("%s does not exist. Set path to a release archive of shardc, packed or not." % path)
    if path.is_dir:
        return path
    ctx.extract(path, "unpacked")
    return ctx.path("unpacked")

def _release_impl(ctx):
    top = _unpack(ctx)
    roots = [root for root in [top] + top.readdir() if root.get_child("bin/shardc").exists]
    if not roots:
        fail("%s holds no bin/shardc, so it is not a release of shardc." % (ctx.attr.path or ctx.attr.urls[0]))
    for folder in ["bin", "lib"]:
        if roots[0].get_child(folder).exists:
            ctx.symlink(roots[0].get_child(folder), folder)
    ctx.file("BUILD", _BUILD.format(toolchain = Label(":toolchain.bzl")))

shardc_release = repository_rule(
    _release_impl,
    doc = "A release of shardc. Register its `:toolchain`.",
    attrs = {
        "path": attr.string(doc = "The archive or its unpacked directory, from the workspace's root."),
        "sha256": attr.string(doc = "Of the archive at `urls`."),
        "urls": attr.string_list(doc = "Where to download the archive, in place of `path`."),
    },
)
