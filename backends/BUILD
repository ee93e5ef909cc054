load("//bazel:rules.bzl", "tulle_library")

# So that defining a formula is all that it takes to get its kernels.
genrule(
    name = "formula_list",
    srcs = ["formulas-inl.h"],
    outs = ["formula_list.h"],
    cmd = "echo '#define TULLE_FORMULAS' $$(sed -nE '/^template/,+1d; s/^struct (\\w+) : .*/\\1/p' $< | paste -sd,) >$@",
)

tulle_library(
    name = "backends",
    srcs = glob(
        ["*.cc"],
        exclude = ["no_cuda.cc"],
    ),
    hdrs = glob(["*.h"]) + ["formula_list.h"],
    together = 8,
    visibility = [
        "//:__pkg__",
        "//backends:__subpackages__",
        "//ops:__pkg__",
    ],
    deps = ["//core"],
)

tulle_library(
    name = "no_cuda",
    srcs = ["no_cuda.cc"],
    visibility = [
        "//:__pkg__",
        "//tests:__subpackages__",
    ],
    deps = [":backends"],
)
