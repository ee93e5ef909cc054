"""Precompiled headers. Without them, reading the standard library is most of a small file's time."""

load("@bazel_tools//tools/build_defs/cc:action_names.bzl", "ACTION_NAMES")
load("@bazel_tools//tools/cpp:toolchain_utils.bzl", "find_cpp_toolchain", "use_cpp_toolchain")

def _precompiled_header_impl(ctx):
    toolchain = find_cpp_toolchain(ctx)
    features = cc_common.configure_features(ctx = ctx, cc_toolchain = toolchain, requested_features = ctx.features, unsupported_features = ctx.disabled_features)
    context = cc_common.merge_cc_infos(cc_infos = [dep[CcInfo] for dep in ctx.attr.deps]).compilation_context
    header = ctx.actions.declare_file(ctx.label.name + "/precompiled.h")
    compiled = ctx.actions.declare_file(ctx.label.name + "/precompiled.h.gch")
    ctx.actions.symlink(output = header, target_file = ctx.file.src)
    variables = cc_common.create_compile_variables(
        cc_toolchain = toolchain,
        feature_configuration = features,
        user_compile_flags = ctx.fragments.cpp.copts + ctx.fragments.cpp.cxxopts + ctx.attr.copts + ["-x", "c++-header"],
        include_directories = context.includes,
        quote_include_directories = context.quote_includes,
        system_include_directories = context.system_includes,
        source_file = header.path,
        output_file = compiled.path,
        use_pic = True,
    )
    ctx.actions.run(
        executable = toolchain.compiler_executable,
        arguments = cc_common.get_memory_inefficient_command_line(feature_configuration = features, action_name = ACTION_NAMES.cpp_compile, variables = variables),
        inputs = depset([header], transitive = [context.headers, toolchain.all_files]),
        outputs = [compiled],
        mnemonic = "Precompile",
        progress_message = "Precompiling %{label}",
        use_default_shell_env = True,
    )
    own = cc_common.create_compilation_context(headers = depset([header, compiled]))
    return [
        CcInfo(compilation_context = cc_common.merge_compilation_contexts(compilation_contexts = [own, context])),
        DefaultInfo(files = depset([header])),
    ]

precompiled_header = rule(
    _precompiled_header_impl,
    doc = "A header, compiled for the sources that share its copts.",
    attrs = {
        "copts": attr.string_list(),
        "deps": attr.label_list(providers = [CcInfo]),
        "src": attr.label(allow_single_file = [".h"]),
    },
    fragments = ["cpp"],
    toolchains = use_cpp_toolchain(),
)

def precompiled_library(name, precompiled, copts = [], **kwargs):
    """A cc_library whose sources start from a precompiled header."""
    native.cc_library(
        name = name,
        additional_compiler_inputs = [precompiled],
        copts = copts + ["-include", "$(execpath %s)" % precompiled, "-Winvalid-pch"],
        implementation_deps = [precompiled],
        **kwargs
    )
