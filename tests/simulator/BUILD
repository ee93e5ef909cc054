load("//bazel:cuda.bzl", "NEEDS_CUDA_HEADERS", "as_cpp")
load("//bazel:precompiled.bzl", "precompiled_header", "precompiled_library")

as_cpp(
    name = "kernels",
    srcs = ["//backends/cuda:kernel_sources"],
)

precompiled_header(
    name = "header",
    src = "//bazel:standard.h",
    copts = ["-O1"],
    deps = ["@libraries//:fmt"],
)

# The CUDA backend with a CPU for its GPU. It stands in for the launch layer and for the CUDA
# libraries, so the backend's own code runs in the tests, and under the sanitizers, on any machine.
precompiled_library(
    name = "simulator",
    testonly = True,
    srcs = glob([
        "*.cc",
        "*.h",
    ]) + [":kernels"],
    hdrs = ["launch.cuh"],
    copts = ["-O1"],
    include_prefix = "tulle/backends/cuda",
    precompiled = ":header",
    target_compatible_with = NEEDS_CUDA_HEADERS,
    visibility = ["//tests:__subpackages__"],
    deps = ["//backends/cuda:host"],
    alwayslink = True,
)
