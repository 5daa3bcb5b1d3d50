load("//bazel:cc.bzl", "shardc_library")

package(default_visibility = ["//core:compiler"])

shardc_library(
    name = "replica_groups",
    hdrs = ["replica_groups.h"],
    deps = ["//core/ir"],
)

shardc_library(
    name = "schedule",
    hdrs = [
        "digest.h",
        "schedule.h",
    ],
    deps = [
        ":replica_groups",
        "//core/device",
        "//core/reshard",
    ],
)
