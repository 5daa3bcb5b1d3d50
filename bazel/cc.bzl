"""C++ rules with the project's compiler options."""

# Designated initialisers leave fields at their defaults on purpose.
_WARNINGS = ["-Wall", "-Wextra", "-Werror", "-Wno-missing-field-initializers"]

def shardc_library(name, copts = [], **kwargs):
    """A cc_library that must compile without warnings."""
    native.cc_library(name = name, copts = _WARNINGS + copts, linkstatic = True, **kwargs)

def shardc_binary(name, copts = [], **kwargs):
    """A cc_binary that must compile without warnings."""
    native.cc_binary(name = name, copts = _WARNINGS + copts, **kwargs)

def shardc_test(name, deps = [], **kwargs):
    """A GoogleTest. Its own code is not optimised, which halves the time to compile it."""
    native.cc_test(
        name = name,
        copts = ["-O0", "-U_FORTIFY_SOURCE"],
        deps = deps + ["@prefix//:gtest_main"],
        **kwargs
    )
