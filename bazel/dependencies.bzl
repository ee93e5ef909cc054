"""Tulle's external repositories. Nothing here downloads anything."""

# target: (headers or folders of headers under <prefix>/include, libraries)
_LIBRARIES = {
    "cli11": (["CLI"], []),
    "dlpack": (["dlpack"], []),
    "fmt": (["fmt"], ["fmt"]),
    "gtest": (["gtest"], ["gtest"]),
    "highway": (["hwy"], ["hwy"]),
    "json": (["nlohmann"], []),
    "iconv": ([], ["iconv"]),
    "libzip": (["zip.h", "zipconf.h"], ["zip"]),
    "metis": (["metis.h"], ["metis"]),
    "mpi": (["mpi.h", "mpi_portable_platform.h"], ["mpi"]),
    "openblas": (["cblas.h", "openblas_config.h"], [":libopenblas.a", "m"]),
    "sleef": ([], ["sleef"]),
    "zlib": (["zlib.h", "zconf.h"], ["z"]),
}

_PUBLIC = 'package(default_visibility = ["//visibility:public"])'

def _search_path(folder):
    return ["-L" + folder, "-Wl,-rpath," + folder]

# What Highway needs of a CPU for each of its targets but the oldest, as Linux names it.
_CPU_FLAGS = {
    "AVX3": ["avx512bw", "avx512cd", "avx512dq", "avx512f", "avx512vl", "aes", "pclmulqdq"],
    "AVX2": ["avx2", "bmi1", "bmi2", "f16c", "fma", "abm", "aes", "pclmulqdq"],
}

def _best_cpu_target(ctx):
    flags = ctx.execute(["grep", "-m1", "^flags", "/proc/cpuinfo"]).stdout.strip().split(" ")
    for target, needed in _CPU_FLAGS.items():
        if all([flag in flags for flag in needed]):
            return target
    return "SSE2"

def _libraries_impl(ctx):
    prefix = ctx.getenv("TULLE_PREFIX")
    if not prefix:
        fail("TULLE_PREFIX is not set. Run Bazel through ./bazelw.")
    build = [_PUBLIC]
    for name, (headers, libraries) in _LIBRARIES.items():
        patterns = []
        for header in headers:
            source = ctx.path("%s/include/%s" % (prefix, header))
            ctx.symlink(source, "include/" + header)
            patterns.append("include/" + header + ("/**" if source.is_dir else ""))
        linkopts = _search_path(prefix + "/lib") + ["-l" + library for library in libraries]
        build.append('cc_library(name = %r, hdrs = glob(%r), includes = ["include"], linkopts = %r)' %
                     (name, patterns, linkopts))
    ctx.file("BUILD", "\n".join(build))
    ctx.file("config.bzl", "PREFIX = %r\nBEST_CPU_TARGET = %r\n" % (prefix, _best_cpu_target(ctx)))

_libraries = repository_rule(_libraries_impl, local = True, configure = True)

def _find_cuda(ctx):
    if ctx.getenv("TULLE_CUDA") == "0":
        return None
    nvcc = ctx.which("nvcc")
    beside_nvcc = str(nvcc.realpath.dirname.dirname) if nvcc else None
    for root in [ctx.getenv("CUDA_HOME"), beside_nvcc, "/usr/local/cuda"]:
        if root and ctx.path(root + "/bin/nvcc").exists and ctx.path(root + "/include/cusparse.h").exists:
            return root
    return None

def _cuda_impl(ctx):
    root = _find_cuda(ctx)
    has_nccl = root != None and ctx.path(root + "/include/nccl.h").exists

    # The second is WSL's.
    has_gpu = ctx.path("/dev/nvidiactl").exists or ctx.path("/dev/dxg").exists
    ctx.file("config.bzl", "HAVE_CUDA = %r\nHAVE_NCCL = %r\nHAVE_GPU = %r\n" % (root != None, has_nccl, has_gpu))
    linkopts = []
    if root:
        ctx.symlink(root + "/include", "include")

        # The static runtime lets a CUDA build start on a machine that has no driver.
        linkopts = _search_path(root + "/lib64") + ["-lcusparse", "-lcublas", "-lcudart_static", "-ldl", "-lrt"]
    ctx.file("BUILD", "\n".join([
        _PUBLIC,
        'cc_library(name = "headers", hdrs = glob(["include/**"]), includes = ["include", "include/cccl"])',
        'cc_library(name = "libraries", linkopts = %r)' % linkopts,
        # A linker with a sysroot, as conda's is, does not follow a library's own search path.
        'cc_library(name = "search_path", linkopts = %r)' % (["-Wl,-rpath-link,%s/lib64" % root] if root else []),
        'cc_library(name = "nccl", deps = [":headers", ":libraries"], linkopts = ["-lnccl"])',
    ]))

_cuda = repository_rule(_cuda_impl, local = True, configure = True)

_OLDEST_NVCC = [13, 5]

def _nvcc_impl(ctx):
    root = _find_cuda(ctx)
    release = ctx.execute([root + "/bin/nvcc", "--version"]).stdout.split("release ")[1].split(",")[0]
    if [int(part) for part in release.split(".")] < _OLDEST_NVCC:
        ctx.report_progress("Installing nvcc")
        ctx.watch(Label("//bazel:nvcc.yml"))
        installed = ctx.execute([ctx.path(Label("//tools:environment.sh")), ctx.path(Label("//bazel:nvcc.yml"))], timeout = 3600)
        if installed.return_code != 0:
            fail("nvcc could not be installed. --config=cpu builds without it.\n" + installed.stderr)
        root = installed.stdout.strip() + "/pypi/nvidia/cu13"
    ctx.file("nvcc", '#!/bin/sh\nexec "{0}/bin/nvcc" -isystem "{0}/include" -isystem "{0}/include/cccl" "$@"\n'.format(root))
    ctx.file("BUILD", 'exports_files(["nvcc"])')

# Fetched only by a build that compiles GPU code. It is linked with the toolkit's runtime and
# libraries, so the result calls nothing that a host with that toolkit lacks.
_nvcc = repository_rule(_nvcc_impl, local = True, configure = True)

def _files_impl(ctx):
    for path, text in ctx.attr.files.items():
        ctx.file(path, text)

_files = repository_rule(_files_impl, attrs = {"files": attr.string_dict()})

def _native_rules(*names):
    return "".join(["%s = native.%s\n" % (name, name) for name in names])

# Bazel's own BUILD files load these repositories, and it would download them. A C++ build uses
# nothing of theirs but these names.
_STAND_INS = {
    "bazel_skylib": {
        "BUILD": "",
        "bzl_library.bzl": "def bzl_library(**_kwargs):\n    pass\n",
    },
    "rules_cc": {
        "cc/BUILD": "",
        "cc/defs.bzl": _native_rules("cc_binary", "cc_import", "cc_library", "cc_test", "cc_toolchain", "cc_toolchain_suite"),
    },
    "rules_license": {
        "rules/BUILD": "",
        "rules/license.bzl": "def license(name, **_kwargs):\n    native.filegroup(name = name)\n",
    },
    "rules_python": {
        "python/BUILD": "",
        "python/defs.bzl": _native_rules("py_binary", "py_library", "py_test"),
    },
}

# buildifier: disable=unnamed-macro
def tulle_dependencies():
    """Declares @libraries, from the conda environment, and @cuda and @nvcc, for a CUDA toolkit."""
    for name, files in _STAND_INS.items():
        if not native.existing_rule(name):
            _files(name = name, files = files)
    _libraries(name = "libraries")
    _cuda(name = "cuda")
    _nvcc(name = "nvcc")
