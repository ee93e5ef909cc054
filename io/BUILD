load("//bazel:rules.bzl", "tulle_library")

tulle_library(
    name = "io",
    srcs = glob(["**/*.cc"]),
    hdrs = glob(["**/*.h"]),
    together = 8,
    visibility = ["//:__pkg__"],
    deps = [
        "//nn",
        "//ops",
        "@libraries//:dlpack",
        "@libraries//:iconv",
        "@libraries//:json",
        "@libraries//:libzip",
        "@libraries//:zlib",
    ],
)
