load("@cuda//:config.bzl", "HAVE_NCCL")
load("//bazel:cuda.bzl", "if_nvcc")
load("//bazel:rules.bzl", "exports", "headers_of", "shared_library", "tulle_library")

tulle_library(
    name = "transport",
    srcs = [
        "internal/mpi_transport.cc",
        "internal/transport.cc",
    ],
    hdrs = [
        "internal/mpi_transport.h",
        "internal/transport.h",
    ],
    deps = [
        "//:tulle",
        "@libraries//:mpi",
    ],
)

tulle_library(
    name = "nccl_transport",
    srcs = ["internal/nccl_transport.cc"],
    target_compatible_with = [] if HAVE_NCCL else ["@platforms//:incompatible"],
    deps = [
        ":transport",
        "@cuda//:nccl",
    ],
)

tulle_library(
    name = "no_nccl",
    srcs = ["internal/no_nccl.cc"],
    deps = [":transport"],
)

tulle_library(
    name = "code",
    srcs = glob(["*.cc"]) + [
        "internal/cores.cc",
        "internal/halo_exchange.cc",
    ],
    hdrs = glob(["*.h"]) + [
        "internal/cores.h",
        "internal/digest.h",
        "internal/halo_exchange.h",
    ],
    deps = [
        ":transport",
        "//:tulle",
        "@libraries//:metis",
    ] + if_nvcc(
        [":nccl_transport" if HAVE_NCCL else ":no_nccl"],
        [":no_nccl"],
    ),
)

exports(
    name = "exports",
    library = ":code",
)

# Not a part of libtulle.so, so that only the programs that ask for it link MPI.
shared_library(
    name = "libtulle_distributed.so",
    exported = ":exports",
    visibility = ["//tools:__pkg__"],
    deps = [":code"],
)

headers_of(
    name = "headers",
    library = ":code",
    visibility = ["//tools:__pkg__"],
)

cc_library(
    name = "distributed",
    srcs = [":libtulle_distributed.so"],
    visibility = ["//visibility:public"],
    deps = [
        ":headers",
        "//:tulle",
    ],
)
