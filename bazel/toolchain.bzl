"""Clang and LLD from a conda prefix, as a Bazel C++ toolchain."""

load("@bazel_tools//tools/build_defs/cc:action_names.bzl", "ACTION_NAMES")
load("@bazel_tools//tools/cpp:cc_toolchain_config_lib.bzl", "feature", "flag_group", "flag_set", "tool_path")

_COMPILE_FLAGS = [
    "-std=c++20",
    "-O2",
    # The prebuilt Abseil was compiled with NDEBUG; without it absl::Mutex does not link.
    "-DNDEBUG",
    # The prebuilt libraries were compiled by GCC, which names some templates as Clang 17 did.
    "-fclang-abi-compat=17",
    # Results must not depend on whether the optimiser fuses a multiplication and an addition.
    "-ffp-contract=off",
]

# Before glibc 2.34, threads are a library of their own.
_LINK_FLAGS = ["-fuse-ld=lld", "-Wl,--as-needed", "-pthread"]

# Not the whole prefix: conda's Bazel builds inside it, and a header under one of these folders is
# taken never to change, so an edit to one of ours would rebuild nothing.
_SYSTEM_HEADERS = ["include", "lib", "x86_64-conda-linux-gnu"]

def _flags(name, actions, flags):
    return feature(
        name = name,
        enabled = True,
        flag_sets = [flag_set(actions = actions, flag_groups = [flag_group(flags = flags)])],
    )

def _config_impl(ctx):
    tools = {"ar": "ar", "cpp": "clang-cpp", "gcc": "clang++", "ld": "ld.lld"}
    tools |= {name: name for name in ["nm", "objdump", "strip"]}
    return cc_common.create_cc_toolchain_config_info(
        ctx = ctx,
        toolchain_identifier = "conda-clang",
        compiler = "clang",
        target_cpu = "k8",
        target_libc = "glibc",
        target_system_name = "local",
        # Precompiled headers have /dev/null as their source file.
        cxx_builtin_include_directories = ["/dev/null"] + [
            ctx.attr.prefix + "/" + folder
            for folder in _SYSTEM_HEADERS
        ],
        tool_paths = [tool_path(name, ctx.attr.prefix + "/bin/" + tools[name]) for name in tools],
        features = [
            _flags("default_compile_flags", [ACTION_NAMES.cpp_compile], _COMPILE_FLAGS),
            _flags("default_link_flags", [ACTION_NAMES.cpp_link_executable], _LINK_FLAGS),
            # Binaries link objects directly, so no archive is ever written.
            feature(name = "supports_start_end_lib", enabled = True),
        ],
    )

_config = rule(_config_impl, attrs = {"prefix": attr.string()}, provides = [CcToolchainConfigInfo])

def conda_toolchain(name, prefix):
    """Declares the toolchain `name`, whose programs are in `prefix`/bin."""
    _config(name = name + "_config", prefix = prefix)
    none = name + "_no_files"
    native.filegroup(name = none)
    native.cc_toolchain(
        name = name + "_cc",
        toolchain_config = name + "_config",
        **{kind + "_files": none for kind in ["all", "compiler", "dwp", "linker", "objcopy", "strip"]}
    )
    native.toolchain(
        name = name,
        toolchain = name + "_cc",
        toolchain_type = "@bazel_tools//tools/cpp:toolchain_type",
    )
