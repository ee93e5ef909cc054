"""Compiles CUDA sources, for a GPU or for the simulator."""

load("@bazel_tools//tools/cpp:toolchain_utils.bzl", "find_cpp_toolchain", "use_cpp_toolchain")
load("@cuda//:config.bzl", "HAVE_CUDA")

NEEDS_CUDA_HEADERS = [] if HAVE_CUDA else ["@platforms//:incompatible"]

def if_nvcc(values, otherwise):
    """Chooses by whether this build compiles GPU code."""
    if not HAVE_CUDA:
        return otherwise
    return select({Label("//bazel:without_nvcc"): otherwise, "//conditions:default": values})

NEEDS_NVCC = if_nvcc([], ["@platforms//:incompatible"])

_NVCC_FLAGS = [
    "-std=c++23",
    "-O3",
    "--expt-relaxed-constexpr",
    "--extended-lambda",
    "--Werror=all-warnings",
    "-Xcompiler=-fPIC,-Wall,-Wextra,-Werror",
    # One pass of the slow front end serves Ampere and Hopper as machine code. Later GPUs get PTX,
    # which only a driver as new as this nvcc can compile.
    "-gencode=arch=compute_80,code=[sm_80,sm_90,compute_80]",
    "-Xfatbin=-compress-all",
]

def _cuda_objects_impl(ctx):
    toolchain = find_cpp_toolchain(ctx)
    context = cc_common.merge_cc_infos(cc_infos = [dep[CcInfo] for dep in ctx.attr.deps]).compilation_context
    objects = []
    for source in ctx.files.srcs:
        output = ctx.actions.declare_file("_objs/%s/%s.pic.o" % (ctx.label.name, source.basename))
        args = ctx.actions.args()
        args.add("-ccbin", toolchain.compiler_executable)
        args.add_all(_NVCC_FLAGS)
        args.add_all(context.defines, format_each = "-D%s")
        args.add_all(depset(transitive = [context.includes, context.quote_includes]), format_each = "-I%s")
        args.add_all(context.system_includes, before_each = "-isystem")
        args.add_all(["-c", source, "-o", output])
        ctx.actions.run(
            executable = ctx.executable._nvcc,
            arguments = [args],
            inputs = depset([source], transitive = [context.headers, toolchain.all_files]),
            outputs = [output],
            mnemonic = "Nvcc",
            progress_message = "Compiling %{input}",
            use_default_shell_env = True,
        )
        objects.append(output)
    return [DefaultInfo(files = depset(objects))]

cuda_objects = rule(
    _cuda_objects_impl,
    doc = "Compiles CUDA sources into objects, for the srcs of a cc_library.",
    attrs = {
        "deps": attr.label_list(providers = [CcInfo]),
        "srcs": attr.label_list(allow_files = [".cu"]),
        "_nvcc": attr.label(default = "@nvcc", allow_single_file = True, executable = True, cfg = "exec"),
    },
    toolchains = use_cpp_toolchain(),
)

def _as_cpp_impl(ctx):
    outputs = []
    for source in ctx.files.srcs:
        output = ctx.actions.declare_file("%s/%s.cc" % (ctx.label.name, source.basename))
        ctx.actions.symlink(output = output, target_file = source)
        outputs.append(output)
    return [DefaultInfo(files = depset(outputs))]

as_cpp = rule(
    _as_cpp_impl,
    doc = "CUDA sources under names that the C++ compiler takes.",
    attrs = {"srcs": attr.label_list(allow_files = [".cu"])},
)
