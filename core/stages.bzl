"""The folders of core, in the order of the pipeline.

A folder may use only those before it, and only their public headers. Bazel refuses any other
include as undeclared, and refuses a `uses` against the order when it loads the BUILD file.
"""

load("//bazel:cc.bzl", "shardc_library", "shardc_test")

STAGES = [
    "base",
    "ir",
    "ops",
    "formats",
    "fold",
    "propagate",
    "cost",
    "plan",
    "lower",
    "check",
    "explain",
    "threads",
    "search",
    "api",
]

# What the server, the clients and other workspaces may depend on.
_OFFERED = ["base", "threads", "api"]

def shardc_stage(name, hdrs, uses = [], deps = [], **kwargs):
    """All code of one folder, behind the public target `name`.

    Args:
      name: The folder.
      hdrs: The headers that later folders may include.
      uses: The earlier folders that it includes from.
      deps: Its libraries from outside core.
      **kwargs: As for shardc_library.
    """
    for stage in uses:
        if STAGES.index(stage) >= STAGES.index(name):
            fail("core/%s cannot use core/%s, which comes after it" % (name, stage))
    shardc_library(
        name = "insides",
        srcs = native.glob(["**/*.cc"], exclude = ["**/*_test.cc"]),
        hdrs = native.glob(["**/*.h"]),
        deps = deps + ["//core/" + stage for stage in uses],
        visibility = ["//core:__pkg__"],
        **kwargs
    )
    offered = name in _OFFERED
    native.cc_library(
        name = name,
        hdrs = hdrs,
        deps = deps + ["//core/" + stage for stage in uses if stage in _OFFERED or not offered],
        implementation_deps = [":insides"],
        visibility = ["//visibility:public" if offered else "//core:__subpackages__"],
    )

def stage_tests(name, deps = [], **kwargs):
    """A GoogleTest for each NAME_test.cc of the folder. Tests may see all of the compiler.

    Args:
      name: Of the suite of them all.
      deps: What they need beside the compiler.
      **kwargs: As for shardc_test.
    """
    tests = {file.split("/")[-1].removesuffix(".cc"): file for file in native.glob(["**/*_test.cc"])}
    for test, file in tests.items():
        shardc_test(name = test, srcs = [file], deps = deps + ["//tests/support"], **kwargs)
    native.test_suite(name = name, tests = tests.keys())
