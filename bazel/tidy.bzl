"""Runs clang-tidy as Bazel actions, which are cached and run side by side."""

load("@libraries//:config.bzl", "PREFIX")

_FLAGS = ["-std=c++23", "-fopenmp", "-DHWY_COMPILE_ONLY_STATIC"]

def _tidy_header_impl(ctx):
    compiled = ctx.actions.declare_file(ctx.label.name + ".pch")

    # It holds the paths of its sources, so they must be real ones, outside this action's sandbox.
    ctx.actions.run_shell(
        command = 'header=$1; shift; "${CLANG_TIDY%-tidy}" "$@" "$(realpath "$header")"',
        arguments = [ctx.file.src.path, "--no-default-config", "-xc++-header", "-fpch-instantiate-templates", "-Xclang", "-fno-pch-timestamp", "-idirafter", PREFIX + "/include", "-o", compiled.path] + _FLAGS,
        inputs = [ctx.file.src],
        outputs = [compiled],
        mnemonic = "Precompile",
        use_default_shell_env = True,
    )
    return [DefaultInfo(files = depset([compiled]))]

tidy_header = rule(
    _tidy_header_impl,
    doc = "A header, compiled by the clang beside clang-tidy. It halves the time for a small file.",
    attrs = {"src": attr.label(allow_single_file = [".h"])},
)

def _tidy_impl(target, ctx):
    # One Highway target shows all that there is to see.
    if CcInfo not in target or ctx.label.name in ["AVX2", "AVX3"]:
        return []
    context = target[CcInfo].compilation_context
    reports = []
    sources = getattr(ctx.rule.files, "srcs", []) + getattr(ctx.rule.files, "textual_hdrs", [])
    for source in [file for file in sources if file.extension == "cc"]:
        report = ctx.actions.declare_file("_tidy/%s/%s.ok" % (ctx.label.name, source.basename))
        args = ctx.actions.args()
        args.add_all([report, source, "--quiet", "--config-file=" + ctx.file._config.path, "--"])
        args.add_all(_FLAGS + ["-include-pch", ctx.file._header.path])
        args.add_all(depset(transitive = [context.includes, context.quote_includes]), format_each = "-I%s")
        args.add_all(context.system_includes, before_each = "-isystem")
        ctx.actions.run_shell(
            command = 'report=$1; shift; "$CLANG_TIDY" "$@" 2>&1 | grep -v "warnings generated"; ' +
                      '[[ ${PIPESTATUS[0]} == 0 ]] && touch "$report"',
            arguments = [args],
            inputs = depset([source, ctx.file._config, ctx.file._header], transitive = [context.headers]),
            outputs = [report],
            mnemonic = "ClangTidy",
            progress_message = "Linting " + source.short_path,
            use_default_shell_env = True,
        )
        reports.append(report)
    return [OutputGroupInfo(tidy = depset(reports))]

tidy = aspect(
    _tidy_impl,
    attrs = {
        "_config": attr.label(default = "//:.clang-tidy", allow_single_file = True),
        "_header": attr.label(default = "//bazel:tidy_header", allow_single_file = True),
    },
)
