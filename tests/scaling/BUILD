load("@libraries//:config.bzl", "PREFIX")
load("//tests:suites.bzl", "suite", "test_library")

package(default_testonly = True)

test_library(
    name = "graphs",
    srcs = ["graphs.cc"],
    hdrs = ["graphs.h"],
    deps = [
        "//:headers",
        "@libraries//:gtest",
    ],
)

suite(
    name = "sampling_test",
    srcs = ["sampling_test.cc"],
    deps = [":graphs"],
)

# A world of one. jobs_test runs it under mpirun.
suite(
    name = "ranks_test",
    srcs = ["ranks_test.cc"],
    simulated = False,
    deps = [
        ":graphs",
        "//distributed",
        "@libraries//:mpi",
    ],
)

suite(
    name = "jobs_test",
    srcs = ["jobs_test.cc"],
    data = [
        ":ranks_test",
        "//examples:large_graph",
    ],
    env = {"MPIRUN": PREFIX + "/bin/mpirun"},
    simulated = False,
    # mpirun listens on every interface, so the sandbox leaves it only the loopback.
    tags = ["block-network"],
)
