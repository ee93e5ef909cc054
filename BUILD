load("@cuda//:config.bzl", "HAVE_GPU")
load("@libraries//:config.bzl", "BEST_CPU_TARGET")
load("//bazel:cuda.bzl", "if_nvcc")
load("//bazel:rules.bzl", "CPU_TARGETS", "exports", "headers_of", "shared_library")

exports_files([
    ".clang-tidy",
    "LICENSE",
    "README.md",
] + glob(["docs/*.md"]))

filegroup(
    name = "pages",
    srcs = glob(["docs/*.md"]),
    visibility = ["//tests/docs:__pkg__"],
)

# Everything but the choice of CUDA backend, with the kernels for this machine's CPU.
cc_library(
    name = "layers",
    hdrs = ["tulle.h"],
    include_prefix = "tulle",
    visibility = ["//tests:__subpackages__"],
    deps = [
        "//backends/cpu/simd:" + BEST_CPU_TARGET,
        "//io",
        "//nn",
        "//ops",
    ],
)

exports(
    name = "exports",
    also = [
        "^_ZT[ISV]N5tulle5ErrorE",
        "^_ZN5tulle10SparseBlas",
        # What libtulle_distributed.so is built on.
        "^_ZN5tulle8internal(7widened|10on_pattern|13require_dense|14select_entries|15checked_indices|9cpu_quota|21exchange_thread_limit)E",
        "^_ZNK?5tulle8internal(5plans9(sort_rows|transpose)E|7updates[0-9]+overwrite|7Capture6forbid|9Partition3run)",
    ],
    library = ":layers",
)

CUDA = if_nvcc(
    ["//backends/cuda"],
    ["//backends:no_cuda"],
)

shared_library(
    name = "libtulle.so",
    exported = ":exports",
    visibility = ["//tools:__pkg__"],
    deps = [":layers"] + CUDA + select({
        "//bazel:this_machine_only": [],
        "//conditions:default": ["//backends/cpu/simd:" + target for target in CPU_TARGETS],
    }),
)

# The same without the kernels that this machine cannot run, which are most of the time to build.
shared_library(
    name = "here/libtulle.so",
    exported = ":exports",
    deps = [":layers"] + (CUDA if HAVE_GPU else ["//backends:no_cuda"]),
)

headers_of(
    name = "headers",
    library = ":layers",
    visibility = [
        "//distributed:__pkg__",
        "//examples:__pkg__",
        "//tests:__subpackages__",
        "//tools:__pkg__",
    ],
)

# What programs depend on.
cc_library(
    name = "tulle",
    srcs = [":libtulle.so"],
    visibility = ["//visibility:public"],
    deps = [
        ":headers",
        "@cuda//:search_path",
        "@libraries//:fmt",
    ],
)

# What the examples depend on, so that a first run waits for no more than it needs.
cc_library(
    name = "tulle_here",
    srcs = select({
        "//bazel:portable": [":libtulle.so"],
        "//bazel:this_machine_only": [":libtulle.so"],
        "//conditions:default": [":here/libtulle.so"],
    }),
    visibility = ["//examples:__pkg__"],
    deps = [
        ":headers",
        "@cuda//:search_path",
        "@libraries//:fmt",
    ],
)
