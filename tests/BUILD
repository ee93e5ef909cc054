load("//bazel:precompiled.bzl", "precompiled_header")
load(":suites.bzl", "TEST_COPTS", "suite", "test_library")

package(
    default_testonly = True,
    default_visibility = ["//tests:__subpackages__"],
)

precompiled_header(
    name = "header",
    src = "support/precompiled.h",
    copts = TEST_COPTS,
    deps = [
        "//:headers",
        "//bazel:standard_header",
        "@libraries//:gtest",
    ],
)

# Headers alone: each test program picks the real library or the one with the simulated GPU.
test_library(
    name = "support",
    srcs = glob(["support/*.cc"]),
    hdrs = glob(["support/*.h"]),
    deps = [
        "//:headers",
        "@libraries//:gtest",
        "@libraries//:highway",
    ],
    alwayslink = True,
)

test_library(
    name = "cases",
    srcs = glob(["cases/*.cc"]),
    hdrs = glob(["cases/*.h"]),
    visibility = [
        "//benchmarks:__pkg__",
        "//tests:__subpackages__",
    ],
    deps = ["//:headers"],
)

test_library(
    name = "table_support",
    srcs = [
        "table/accuracy.cc",
        "table/each_case.cc",
    ],
    hdrs = glob(["table/*.h"]),
    deps = [
        ":cases",
        "@libraries//:gtest",
    ],
)

suite(
    name = "table_test",
    srcs = ["table_test.cc"],
    on_each_target = True,
    deps = [":table_support"],
)

suite(
    name = "table_rules_test",
    srcs = glob(["table/*_test.cc"]),
    on_each_target = True,
    deps = [":table_support"],
)

suite(
    name = "math_test",
    srcs = ["math_test.cc"],
    on_each_target = True,
)

suite(
    name = "behaviour_test",
    srcs = [
        "bad_input_test.cc",
        "capture_test.cc",
        "checkpoint_format_1.h",
        "checkpoint_test.cc",
        "core_test.cc",
        "graph_test.cc",
        "known_faults_test.cc",
        "layers_test.cc",
        "matrix_market_test.cc",
        "nn_test.cc",
        "optimizer_test.cc",
        "property_test.cc",
        "reuse_test.cc",
        "scale_test.cc",
        "sparse_blas_test.cc",
        "tape_test.cc",
    ],
    deps = [":cases"],
)

suite(
    name = "examples_test",
    srcs = [
        "classify_nodes_test.cc",
        "examples_test.cc",
    ],
    data = ["//examples:programs"],
    simulated = False,
    deps = ["//examples:text"],
)

suite(
    name = "huge_test",
    size = "enormous",
    srcs = ["huge_test.cc"],
    tags = ["manual"],
)

# `./bazelw run //tests:gcn_on_simulator -- --device cuda`
cc_binary(
    name = "gcn_on_simulator",
    srcs = ["//examples:gcn.cc"],
    deps = [
        "//:layers",
        "//examples:common",
        "//tests/simulator",
    ],
)
