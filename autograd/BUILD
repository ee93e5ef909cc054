load("//bazel:rules.bzl", "tulle_library")

tulle_library(
    name = "autograd",
    srcs = glob(["*.cc"]),
    hdrs = glob(["*.h"]),
    together = 8,
    visibility = [
        "//:__pkg__",
        "//ops:__pkg__",
    ],
    deps = ["//core"],
)
