load("@libraries//:config.bzl", "PREFIX")
load("//bazel:cuda.bzl", "if_nvcc")

PROJECT = [
    "project.sh",
    "//:README.md",
    "//:docs/install.md",
    "//tests/docs:communities.h",
    "//tests/docs:readme.cc",
    "//tests/docs:weave.awk",
]

# The machine's own compiler cannot link a library that needs this toolchain's sanitizers.
TAGS = ["no_sanitizer"]

sh_test(
    name = "install_test",
    srcs = ["install_test.sh"],
    data = PROJECT + [
        "own_names.cc",
        "//tools:install",
    ],
    env = {"TULLE_PREFIX": PREFIX},
    env_inherit = ["PATH"],
    tags = TAGS,
)

sh_test(
    name = "package_test",
    srcs = ["package_test.sh"],
    args = if_nvcc(
        ["cuda"],
        ["cpu"],
    ),
    data = PROJECT + [
        "ranks.cc",
        "//tools:package",
    ],
    env = {"TULLE_PREFIX": PREFIX},
    env_inherit = ["PATH"],
    # mpirun listens on every interface, so the sandbox leaves it only the loopback.
    tags = TAGS + ["block-network"],
)

sh_test(
    name = "guest_test",
    srcs = ["guest_test.sh"],
    data = PROJECT + [
        "guest.cc",
        "host.cc",
        "//tools:install",
    ],
    env = {"TULLE_PREFIX": PREFIX},
    env_inherit = ["PATH"],
    tags = TAGS,
)

# The scripts compile these themselves. Here clang-tidy sees them.
cc_library(
    name = "programs",
    testonly = True,
    srcs = [
        "guest.cc",
        "own_names.cc",
        "ranks.cc",
    ],
    deps = ["//distributed"],
)
