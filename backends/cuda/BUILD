load("//bazel:cuda.bzl", "NEEDS_CUDA_HEADERS", "NEEDS_NVCC", "cuda_objects")
load("//bazel:rules.bzl", "tulle_library")

package(default_visibility = ["//tests/simulator:__pkg__"])

# Everything that runs on the host. It needs the toolkit's headers, and not its compiler.
tulle_library(
    name = "host",
    srcs = glob(["*.cc"]),
    hdrs = glob(["*.h"]),
    target_compatible_with = NEEDS_CUDA_HEADERS,
    together = 8,
    deps = [
        "//backends",
        "//core",
        "@cuda//:headers",
    ],
)

# The only code that knows about threads, warps and CUB. The simulator has its own.
tulle_library(
    name = "launch",
    hdrs = ["launch.cuh"],
    visibility = ["//visibility:private"],
    deps = [":host"],
)

filegroup(
    name = "kernel_sources",
    srcs = glob(
        ["*.cu"],
        exclude = ["sort.cu"],
    ),
)

cuda_objects(
    name = "objects",
    srcs = glob(["*.cu"]),
    target_compatible_with = NEEDS_NVCC,
    deps = [":launch"],
)

tulle_library(
    name = "cuda",
    srcs = [":objects"],
    visibility = ["//:__pkg__"],
    deps = [
        ":host",
        "@cuda//:libraries",
    ],
)
