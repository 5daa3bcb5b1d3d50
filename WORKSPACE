workspace(name = "shardc")

load("//bazel:repositories.bzl", "shardc_repositories")

shardc_repositories()
