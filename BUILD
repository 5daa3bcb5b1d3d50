exports_files(["README.md"])

# What a verdict of clang-tidy depends on besides the code: its checks and its version.
filegroup(
    name = "clang_tidy_settings",
    srcs = [
        ".ci/lint-environment.yml",
        ".clang-tidy",
    ],
    visibility = ["//visibility:public"],
)
