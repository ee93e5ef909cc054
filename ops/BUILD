load("//bazel:rules.bzl", "tulle_library")

tulle_library(
    name = "ops",
    srcs = glob(["**/*.cc"]),
    hdrs = glob(["**/*.h"]),
    together = 8,
    visibility = [
        "//:__pkg__",
        "//io:__pkg__",
        "//nn:__pkg__",
    ],
    deps = [
        "//autograd",
        "//backends",
        "//backends/cpu",
        "//core",
        "@libraries//:json",
    ],
)
