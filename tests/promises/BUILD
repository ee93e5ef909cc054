load("//tests:suites.bzl", "suite", "test_library")

package(default_testonly = True)

suite(
    name = "promises_test",
    srcs = [
        "cost_test.cc",
        "gradients_test.cc",
        "memory_test.cc",
        "numbers_test.cc",
    ],
    deps = ["@libraries//:dlpack"],
)

test_library(
    name = "host_test_code",
    srcs = ["host_test.cc"],
    linkopts = ["-fopenmp"],
    deps = ["//tests:support"],
    alwayslink = True,
)

# Linked statically, since the reader of a container's limits is not exported.
cc_test(
    name = "host_test",
    deps = [
        ":host_test_code",
        "//:layers",
        "//backends:no_cuda",
    ],
)
