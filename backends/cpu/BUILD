load("//bazel:rules.bzl", "tulle_library")

tulle_library(
    name = "cpu",
    srcs = glob(["*.cc"]),
    hdrs = glob(["*.h"]),
    copts = ["-O3"],
    visibility = [
        ":__subpackages__",
        "//:__pkg__",
        "//ops:__pkg__",
    ],
    deps = [
        "//backends",
        "//core",
        "@libraries//:highway",
        "@libraries//:openblas",
    ],
)
