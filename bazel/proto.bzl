"""C++ code from the .proto files of a package, which is also the root of their imports."""

load(":cc.bzl", "shardc_library")

_PROTOC = Label("@prefix//:bin/protoc")
_GRPC_PLUGIN = Label("@prefix//:bin/grpc_cpp_plugin")

def _generated_library(name, srcs, imports, suffix, flags, **kwargs):
    stems = [src.removesuffix(".proto") + suffix for src in srcs]
    native.genrule(
        name = name + "_sources",
        srcs = srcs + imports,
        outs = [stem + extension for stem in stems for extension in [".h", ".cc"]],
        cmd = "first=$(location {first}); $(location {protoc}) -I$${{first%/{first}}} {flags} {srcs}".format(
            first = srcs[0],
            flags = flags,
            protoc = _PROTOC,
            srcs = " ".join(srcs),
        ),
        tools = [_PROTOC, _GRPC_PLUGIN],
    )
    shardc_library(
        name = name,
        srcs = [stem + ".cc" for stem in stems],
        hdrs = [stem + ".h" for stem in stems],
        includes = ["."],
        warnings = ["-w"],
        **kwargs
    )

def shardc_messages(name, srcs, **kwargs):
    """The messages of `srcs`, which import only one another and protobuf's own files."""
    flags = "--cpp_out=$(RULEDIR)"
    _generated_library(name, srcs, [], ".pb", flags, headers = "protobuf", deps = ["@prefix//:protobuf"], **kwargs)

def shardc_stubs(name, src, imports, messages, **kwargs):
    """The gRPC client and service classes of `src`."""
    flags = "--grpc_out=$(RULEDIR) --plugin=protoc-gen-grpc=$(location %s)" % _GRPC_PLUGIN
    _generated_library(name, [src], imports, ".grpc.pb", flags, headers = "grpc", deps = [messages, "@prefix//:grpc"], **kwargs)

def shardc_descriptors(name, srcs):
    """The header NAME.inc, which lists the bytes of a FileDescriptorSet of `srcs` with their comments."""
    native.genrule(
        name = name + "_bytes",
        srcs = srcs,
        outs = [name + ".inc"],
        cmd = ("first=$(location {first}); $(location {protoc}) -I$${{first%/{first}}} " +
               "--include_imports --include_source_info --descriptor_set_out=/dev/stdout {srcs} " +
               "| od -An -v -tu1 | sed 's/[0-9][0-9]*/&,/g' > $@").format(
            first = srcs[0],
            protoc = _PROTOC,
            srcs = " ".join(srcs),
        ),
        tools = [_PROTOC],
    )
    native.cc_library(name = name, textual_hdrs = [name + ".inc"])
