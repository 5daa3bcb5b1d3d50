"""C++ rules with the project's compiler options.

`headers` picks a precompiled header of //bazel: "absl" for the compiler's stages, "protobuf" for
code that fills messages, and "grpc" for the server and clients. Tests have their own.
"""

# Designated initialisers leave fields at their defaults on purpose.
_WARNINGS = ["-Wall", "-Wextra", "-Werror", "-Wno-missing-designated-field-initializers"]

# Tests and RPC plumbing gain little from the optimiser, and take twice as long to compile with it.
UNOPTIMISED = ["-O0"]

# The optimiser is guided by counts from typical runs, which `./dev profile` records. A function
# that has changed since is optimised as if there were none.
_PROFILE = Label("//bazel:shardc.profdata")
_USE_PROFILE = ["-fprofile-use=$(location %s)" % _PROFILE, "-Wno-backend-plugin"]

def _if_guided(items):
    return select({Label("//bazel:unguided"): [], "//conditions:default": items})

def _options(headers, copts):
    header = Label("//bazel:" + headers)
    copts = ["-include-pch", "$(location %s)" % header] + copts
    if headers in ["grpc", "gtest"]:
        return {"additional_compiler_inputs": [header], "copts": copts + UNOPTIMISED}
    return {
        "additional_compiler_inputs": [header] + _if_guided([_PROFILE]),
        "copts": copts + _if_guided(_USE_PROFILE),
    }

def shardc_library(name, headers = "absl", copts = [], warnings = _WARNINGS, **kwargs):
    """A cc_library that must compile without warnings."""
    native.cc_library(name = name, linkstatic = True, **(_options(headers, warnings + copts) | kwargs))

def shardc_binary(name, srcs, deps = [], headers = "absl", testonly = False, **kwargs):
    """A cc_binary that must compile without warnings."""
    main = name + "_main"
    shardc_library(main, headers, srcs = srcs, deps = deps, testonly = testonly, alwayslink = True)
    native.cc_binary(name = name, deps = [main], testonly = testonly, **kwargs)

def shardc_test(name, srcs, deps = [], **kwargs):
    """A GoogleTest."""
    cases = name + "_cases"
    shardc_library(cases, "gtest", warnings = [], srcs = srcs, deps = deps, testonly = True, alwayslink = True)
    native.cc_test(name = name, deps = [cases, "@prefix//:gtest_main"], linkstatic = True, **kwargs)
