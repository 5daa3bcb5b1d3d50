load("//bazel:proto.bzl", "shardc_descriptors", "shardc_messages", "shardc_stubs")

package(default_visibility = ["//visibility:public"])

SERVICE = "shardc/v1/service.proto"

IMPORTS = [
    "shardc/v1/breakdown.proto",
    "shardc/v1/calibration.proto",
    "shardc/v1/diff.proto",
    "shardc/v1/explain.proto",
    "shardc/v1/hardware.proto",
    "shardc/v1/plan.proto",
    "shardc/v1/program.proto",
    "shardc/v1/search.proto",
    "shardc/v1/sharding.proto",
    "shardc/v1/sweep.proto",
]

filegroup(
    name = "files",
    srcs = IMPORTS + [SERVICE],
)

shardc_messages(
    name = "messages",
    srcs = IMPORTS + [SERVICE],
)

# For C++ programs that call a server without //client.
shardc_stubs(
    name = "stubs",
    src = SERVICE,
    imports = IMPORTS,
    messages = ":messages",
)

shardc_messages(
    name = "rpc_status",
    srcs = ["google/rpc/status.proto"],
)

shardc_messages(
    name = "health",
    srcs = ["grpc/health/v1/health.proto"],
)

shardc_messages(
    name = "reflection",
    srcs = ["grpc/reflection/v1/reflection.proto"],
)

# All that the server describes to its clients.
shardc_descriptors(
    name = "descriptors",
    srcs = glob(["**/*.proto"]),
)
