"""External repositories, all taken from the active conda environment."""

def _stand_in_impl(ctx):
    for path, text in ctx.attr.files.items():
        ctx.file(path, text)

_stand_in = repository_rule(_stand_in_impl, attrs = {"files": attr.string_dict()})

def _forward(*rules):
    return "".join(["def %s(**kw):\n    native.%s(**kw)\n" % (r, r) for r in rules])

# Each library of @prefix, and the pkg-config packages that it stands for.
_LIBRARIES = {
    "absl": [
        "absl_flat_hash_map",
        "absl_flat_hash_set",
        "absl_statusor",
        "absl_str_format",
        "absl_strings",
    ],
    "absl_flags": ["absl_flags", "absl_flags_parse", "absl_flags_usage"],
    "benchmark": ["benchmark"],
    "crypto": ["libcrypto"],
    "grpc": ["grpc++", "protobuf"],
    "gtest_main": ["gmock_main"],
    "prometheus": ["prometheus-cpp-pull"],
    "protobuf": ["protobuf"],
    "zlib": ["zlib"],
    "zlib_ng": ["zlib-ng"],
}

_HEADER_PACKAGES = ("clang-", "gmock-", "gtest-", "libabseil-", "libgrpc-", "libprotobuf-", "libstdcxx-devel", "sysroot")

_PREFIX_BUILD = """
load("{toolchain}", "conda_toolchain")
package(default_visibility = ["//visibility:public"])
exports_files(glob(["bin/*"]) + ["packages.txt"])
conda_toolchain(name = "toolchain", prefix = "{prefix}")
"""

_NO_PREFIX = """Run Bazel through ./dev, which sets up conda. In another workspace, pass
--repo_env=CONDA_PREFIX=DIR with an environment made from shardc's environment.yml."""

def _prefix_impl(ctx):
    prefix = ctx.getenv("CONDA_PREFIX") or fail(_NO_PREFIX)
    ctx.symlink(prefix + "/bin", "bin")

    # What precompiled headers depend on: the exact builds of the libraries that they read.
    installed = [file.basename for file in ctx.path(prefix + "/conda-meta").readdir()]
    ctx.file("packages.txt", "\n".join(sorted([name for name in installed if name.startswith(_HEADER_PACKAGES)])))
    build = _PREFIX_BUILD.format(prefix = prefix, toolchain = Label("//bazel:toolchain.bzl"))
    for name, packages in _LIBRARIES.items():
        flags = ctx.execute([prefix + "/bin/pkg-config", "--libs"] + packages)
        if flags.return_code:
            fail(flags.stderr)
        linkopts = [flag for flag in flags.stdout.strip().split(" ") if flag]
        build += "cc_library(name = %r, linkopts = %r)\n" % (name, linkopts)

    # For code that loads gRPC itself, by the name with its major version, such as libgrpc.so.52.
    grpc = ".".join(ctx.path(prefix + "/lib/libgrpc.so").realpath.basename.split(".")[:3])
    define = 'SHARDC_GRPC_LIBRARY=\\"%s\\"' % grpc
    build += 'cc_library(name = "grpc_on_demand", defines = [%r], linkopts = ["-ldl"])\n' % define
    ctx.file("BUILD", build)

conda_prefix = repository_rule(
    _prefix_impl,
    doc = "The compiler and libraries in $CONDA_PREFIX. Our BUILD files know it as @prefix.",
)

# buildifier: disable=unnamed-macro
def shardc_repositories():
    """Declares @prefix, and stand-ins for the rule sets that Bazel would otherwise download."""
    conda_prefix(name = "prefix")
    native.register_toolchains("@prefix//:toolchain")
    _stand_in(name = "rules_cc", files = {
        "cc/BUILD": "",
        "cc/defs.bzl": _forward("cc_library", "cc_toolchain", "cc_toolchain_suite"),
    })
    _stand_in(name = "rules_python", files = {
        "python/BUILD": "",
        "python/defs.bzl": _forward("py_binary", "py_library", "py_test"),
    })
    _stand_in(name = "bazel_skylib", files = {
        "BUILD": "",
        "bzl_library.bzl": "def bzl_library(name, srcs = [], **kw):\n" +
                           "    native.filegroup(name = name, srcs = srcs)\n",
    })
