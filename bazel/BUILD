load(":cc.bzl", "UNOPTIMISED")
load(":precompiled_header.bzl", "precompiled_header")

package(default_visibility = ["//visibility:public"])

config_setting(
    name = "unguided",
    define_values = {"profile": "none"},
)

genrule(
    name = "profile",
    srcs = ["shardc.profdata.gz"],
    outs = ["shardc.profdata"],
    cmd = "gzip -dc $< > $@",
)

ABSL = [
    "algorithm",
    "array",
    "cmath",
    "complex",
    "deque",
    "functional",
    "memory",
    "numeric",
    "optional",
    "queue",
    "string",
    "vector",
    "absl/container/flat_hash_map.h",
    "absl/container/flat_hash_set.h",
    "absl/container/inlined_vector.h",
    "absl/functional/function_ref.h",
    "absl/status/statusor.h",
    "absl/strings/ascii.h",
    "absl/strings/match.h",
    "absl/strings/str_cat.h",
    "absl/strings/str_format.h",
    "absl/strings/str_join.h",
    "absl/strings/str_split.h",
]

PROTOBUF = ABSL + [
    "google/protobuf/generated_message_reflection.h",
    "google/protobuf/message.h",
    "google/protobuf/repeated_field.h",
    "google/protobuf/wire_format.h",
]

precompiled_header(
    name = "absl",
    headers = ABSL,
)

precompiled_header(
    name = "protobuf",
    headers = PROTOBUF,
)

precompiled_header(
    name = "grpc",
    copts = UNOPTIMISED,
    headers = PROTOBUF + ["grpcpp/grpcpp.h"],
)

precompiled_header(
    name = "gtest",
    copts = UNOPTIMISED,
    headers = PROTOBUF + [
        "gmock/gmock.h",
        "gtest/gtest.h",
    ],
)
