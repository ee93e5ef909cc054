load("//bazel:precompiled.bzl", "precompiled_header", "precompiled_library")

package(default_visibility = [
    "//benchmarks:__pkg__",
    "//tests:__subpackages__",
    "//tools:__pkg__",
])

precompiled_header(
    name = "header",
    src = "common/precompiled.h",
    deps = [
        "//:headers",
        "//bazel:standard_header",
    ],
)

# Nearly all of this file is CLI11, which takes many times as long to optimise as it ever runs.
cc_library(
    name = "flags",
    srcs = ["common/program.cc"],
    hdrs = ["common/program.h"],
    copts = [
        "-O0",
        "-U_FORTIFY_SOURCE",
    ],
    deps = [
        "//:headers",
        "@libraries//:cli11",
        "@libraries//:fmt",
    ],
)

# What the programs share.
precompiled_library(
    name = "common",
    srcs = glob(
        ["common/*.cc"],
        exclude = ["common/program.cc"],
    ),
    hdrs = glob(["common/*.h"]),
    precompiled = ":header",
    deps = [":flags"],
)

# For each program, the folder with the parts that do not fit on its page.
PARTS = {
    "classify_nodes": "nodes",
    "large_graph": "scaling",
    "learn_matrix": "circuit",
    "sparse_mlp": "images",
    "sparse_transformer": "text",
}

[precompiled_library(
    name = folder,
    srcs = glob([folder + "/*.cc"]),
    hdrs = glob([folder + "/*.h"]),
    precompiled = ":header",
    deps = [
        ":common",
        "@libraries//:json",
        "@libraries//:zlib",
    ] + (["//distributed"] if folder == "scaling" else []),
) for folder in PARTS.values()]

exports_files(["gcn.cc"])

PROGRAMS = [source.removesuffix(".cc") for source in glob(
    ["*.cc"],
    exclude = ["large_graph.cc"],
)]

filegroup(
    name = "programs",
    srcs = PROGRAMS,
)

[cc_binary(
    name = name,
    srcs = [name + ".cc"],
    deps = [
        PARTS.get(name, "common"),
        "//:tulle_here",
    ],
) for name in PROGRAMS]

# The one program that links MPI. Its ranks may run on other machines.
cc_binary(
    name = "large_graph",
    srcs = ["large_graph.cc"],
    deps = [":scaling"],
)
