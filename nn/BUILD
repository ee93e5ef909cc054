load("//bazel:rules.bzl", "tulle_library")

tulle_library(
    name = "nn",
    srcs = glob(["*.cc"]),
    hdrs = glob(["*.h"]),
    together = 8,
    visibility = [
        "//:__pkg__",
        "//io:__pkg__",
    ],
    deps = ["//ops"],
)
