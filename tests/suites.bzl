"""One set of test sources, run in each place that its code can run."""

load("//bazel:precompiled.bzl", "precompiled_library")

# Tests spend their time in the library, and optimising them would take longer than running them.
TEST_COPTS = ["-O0", "-U_FORTIFY_SOURCE"]

def test_library(name, copts = [], **kwargs):
    """A library of test code."""
    precompiled_library(name, "//tests:header", TEST_COPTS + copts, **kwargs)

def suite(name, srcs, deps = [], on_each_target = False, simulated = True, **kwargs):
    """Declares a test, and its variants.

    Args:
      name: The test on libtulle.so. Its CUDA half skips where there is no GPU.
      srcs: Its sources, which are compiled once.
      deps: What they need besides //tests:support.
      on_each_target: Adds tests of the CPU half on the Highway targets below the best.
      simulated: Adds a test of the CUDA half on the simulator.
      **kwargs: For each test.
    """
    test_library(
        name = name + "_code",
        srcs = srcs,
        deps = deps + ["//tests:support"],
        alwayslink = True,
    )
    on_library = [name + "_code", "//:tulle"]
    native.cc_test(name = name, deps = on_library, visibility = ["//tools:__pkg__"], **kwargs)
    for target in ["AVX2", "SSE2"] if on_each_target else []:
        native.cc_test(
            name = "%s_%s" % (name, target.lower()),
            args = ["--cpu_target=" + target, "--gtest_filter=-*/cuda"],
            deps = on_library,
            tags = ["no_sanitizer"],  # Those builds have one target.
            **kwargs
        )
    if simulated:
        native.cc_test(
            name = name + "_simulated_gpu",
            args = ["--gtest_filter=*/cuda"],
            deps = [name + "_code", "//:layers", "//tests/simulator"],
            env = {"TULLE_GPU_IS_SIMULATED": "1"},
            **kwargs
        )
