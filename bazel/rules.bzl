"""The rules that Tulle's own libraries are built with."""

load("@libraries//:config.bzl", "PREFIX")
load(":precompiled.bzl", "precompiled_library")

# Highway has eight for x86-64. These three cover it.
CPU_TARGETS = ["AVX3", "AVX2", "SSE2"]

def _joined_sources_impl(ctx):
    sources = ctx.files.srcs
    count = (len(sources) + ctx.attr.together - 1) // ctx.attr.together
    outputs = []
    for i in range(count):
        output = ctx.actions.declare_file("%s/part_%d.cpp" % (ctx.label.name, i))
        part = sources[len(sources) * i // count:len(sources) * (i + 1) // count]
        ctx.actions.write(output, "".join(['#include "%s"\n' % source.path for source in part]))
        outputs.append(output)
    return [DefaultInfo(files = depset(outputs))]

_joined_sources = rule(
    _joined_sources_impl,
    attrs = {"srcs": attr.label_list(allow_files = [".cc"]), "together": attr.int()},
)

def tulle_library(name, srcs = [], together = 1, precompiled = "//bazel:standard", **kwargs):
    """A part of libtulle.so, whose headers are included as "tulle/<package>/<header>".

    Args:
      name: The library.
      srcs: Its sources.
      together: How many of them are compiled as one. Small files spend most of their time on the
        same few templates. Their private names must then differ.
      precompiled: The header that they start from.
      **kwargs: For cc_library.
    """
    if together > 1:
        _joined_sources(name = name + "_joined", srcs = srcs, together = together)
        kwargs["textual_hdrs"] = srcs
        srcs = [name + "_joined"]

        # GCC takes an included source for a header, in which a private type would be a mistake.
        kwargs["copts"] = kwargs.get("copts", []) + ["-Wno-subobject-linkage"]
    precompiled_library(
        name = name,
        srcs = srcs,
        include_prefix = "tulle/" + native.package_name(),
        strip_include_prefix = "/" + native.package_name(),
        alwayslink = True,
        precompiled = precompiled,
        **kwargs
    )

def _headers_of_impl(ctx):
    context = ctx.attr.library[CcInfo].compilation_context
    own = [file for file in context.headers.to_list() if file.is_source and file.owner.repo_name == ctx.label.repo_name]
    return [CcInfo(compilation_context = context), DefaultInfo(files = depset(own))]

headers_of = rule(
    _headers_of_impl,
    doc = "A library's headers without its code, for programs that link libtulle.so instead.",
    attrs = {"library": attr.label(providers = [CcInfo])},
)

def _exports_impl(ctx):
    objects = [
        file
        for linker_input in ctx.attr.library[CcInfo].linking_context.linker_inputs.to_list()
        for library in linker_input.libraries
        for file in library.pic_objects
    ]
    script = ctx.actions.declare_file(ctx.label.name + ".lds")
    ctx.actions.run_shell(
        command = '''script=$1 nm=$2 also=$3; shift 3
            { echo "{ global:"
              "$nm" --defined-only --extern-only "$@" |
                awk -v also="$also" '($2 ~ /[TDBR]/ && $3 ~ /^_ZNK?5tulle/ && $3 !~ /8internal/) || $3 ~ also { print $3 ";" }' | sort -u
              echo "local: *; };"; } >"$script"''',
        arguments = [script.path, PREFIX + "/bin/nm", "|".join(ctx.attr.also or ["^ "])] + [file.path for file in objects],
        inputs = objects,
        outputs = [script],
        mnemonic = "Exports",
    )
    return [DefaultInfo(files = depset([script]))]

exports = rule(
    _exports_impl,
    doc = """A linker script that exports a library's public API, and nothing else.

    That is what it defines out of line in namespace tulle, without the word `internal` in its name.""",
    attrs = {
        "also": attr.string_list(doc = "Patterns of other mangled names."),
        "library": attr.label(providers = [CcInfo]),
    },
)

def shared_library(name, exported, deps, **kwargs):
    """A shared library that exports what the `exports` target `exported` lists."""
    native.cc_binary(
        name = name,
        additional_linker_inputs = [exported],
        linkopts = [
            "-Wl,-soname," + name.split("/")[-1],
            "-Wl,--version-script=$(location %s)" % exported,
            "-Wl,-Bsymbolic-functions",
            # Its threads, its thread-local objects and its handlers for fork outlast a dlclose.
            "-Wl,-z,nodelete",
        ],
        linkshared = True,
        deps = deps,
        **kwargs
    )
