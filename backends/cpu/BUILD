load("//bazel:rules.bzl", "tulle_library")

tulle_library(
    name = "cpu",
    srcs = glob(["*.cc"]),
    hdrs = glob(["*.h"]),
    # The sanitizers' precompiled header is made at -O1, which GCC cannot use at -O3.
    copts = select({
        "//bazel:sanitized": [],
        "//conditions:default": ["-O3"],
    }),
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
