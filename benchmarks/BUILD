load("//bazel:cuda.bzl", "NEEDS_NVCC")

package(
    default_testonly = True,
    default_visibility = [
        ":__subpackages__",
        "//tools:__pkg__",
    ],
)

cc_library(
    name = "harness",
    srcs = [
        "harness.cc",
        "inputs.cc",
        "ratios.cc",
    ],
    hdrs = [
        "harness.h",
        "inputs.h",
        "ratios.h",
        "timing.h",
    ],
    deps = [
        "//:tulle",
        "//examples:common",
    ],
)

cc_binary(
    name = "kernels",
    srcs = ["kernels.cc"],
    deps = [":harness"],
)

cc_binary(
    name = "gpu_kernels",
    srcs = [
        "cusparse_peer.cc",
        "cusparse_peer.h",
        "gpu_kernels.cc",
    ],
    target_compatible_with = NEEDS_NVCC,
    deps = [
        ":harness",
        "@cuda//:headers",
        "@cuda//:libraries",
    ],
)

cc_binary(
    name = "ops",
    srcs = [
        "op_rows.cc",
        "op_rows.h",
        "ops.cc",
    ],
    deps = [":harness"],
)

cc_binary(
    name = "training",
    srcs = [
        "models.cc",
        "models.h",
        "training.cc",
    ],
    deps = [
        ":harness",
        "//examples:circuit",
        "//examples:text",
    ],
)

cc_binary(
    name = "agreement",
    srcs = ["agreement.cc"],
    deps = [
        ":harness",
        "//tests:cases",
    ],
)

cc_binary(
    name = "layers",
    srcs = ["layers.cc"],
    deps = [":harness"],
)
