load("//bazel:precompiled.bzl", "precompiled_header")
load("//bazel:rules.bzl", "CPU_TARGETS", "tulle_library")

# The compiler itself stays at SSE2. Highway gives its own functions, and ours, their target.
COPTS = {target: [
    "-O3",
    "-DHWY_COMPILE_ONLY_STATIC",
    "-DHWY_BASELINE_TARGETS=HWY_" + target,
] for target in CPU_TARGETS}

[precompiled_header(
    name = target + "_header",
    src = "precompiled.h",
    copts = copts,
    deps = [
        "//bazel:standard_header",
        "@libraries//:highway",
    ],
) for target, copts in COPTS.items()]

[tulle_library(
    name = target,
    srcs = glob(["*.cc"]),
    hdrs = glob(["*.h"]),
    copts = copts,
    precompiled = ":%s_header" % target,
    visibility = ["//:__pkg__"],
    deps = [
        "//backends/cpu",
        "@libraries//:sleef",
    ],
) for target, copts in COPTS.items()]
