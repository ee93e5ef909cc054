load("//bazel:precompiled.bzl", "precompiled_header")
load("//bazel:rules.bzl", "tulle_library")

precompiled_header(
    name = "header",
    src = "//bazel:standard.h",
    copts = ["-fopenmp"],
    deps = ["@libraries//:fmt"],
)

tulle_library(
    name = "core",
    srcs = glob(["**/*.cc"]),
    hdrs = glob(["**/*.h"]),
    copts = ["-fopenmp"],
    linkopts = [
        "-fopenmp",
        "-pthread",
    ],
    precompiled = ":header",
    together = 8,
    visibility = [
        "//:__pkg__",
        "//autograd:__pkg__",
        "//backends:__subpackages__",
        "//ops:__pkg__",
    ],
    deps = ["@libraries//:fmt"],
)
