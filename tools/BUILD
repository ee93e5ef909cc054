load("@libraries//:config.bzl", "PREFIX")

exports_files(["environment.sh"])

cc_binary(
    name = "kernels",
    srcs = ["kernels.cc"],
    deps = ["//:tulle"],
)

INSTALLED = [
    "copy_libraries.sh",
    "copy_licences.sh",
    "private_libraries.sh",
    "//:LICENSE",
    "//:headers",
    "//:libtulle.so",
    "//distributed:headers",
    "//distributed:libtulle_distributed.so",
    "//examples:classify_nodes",
] + glob(["config/*"])

# `./bazelw run //tools:install -- PREFIX`
sh_binary(
    name = "install",
    srcs = ["install.sh"],
    data = INSTALLED,
    env = {"TULLE_PREFIX": PREFIX},
    visibility = ["//tests/outside:__pkg__"],
)

# `./bazelw run //tools:package -- [ARCHIVE]` packs what :install installs.
sh_binary(
    name = "package",
    srcs = ["package.sh"],
    data = [":install"],
    env = {"TULLE_PREFIX": PREFIX},
    visibility = ["//tests/outside:__pkg__"],
)

BUNDLED = [
    ":kernels",
    "//benchmarks:gpu_kernels",
    "//benchmarks:training",
    "//examples:programs",
    "//tests:behaviour_test",
    "//tests:examples_test",
    "//tests:huge_test",
    "//tests:math_test",
    "//tests:table_rules_test",
    "//tests:table_test",
    "//tests/promises:promises_test",
    "//tests/scaling:sampling_test",
    "//tests/tools:tools_test",
]

# `./bazelw run //tools:gpu_bundle` writes gpu_bundle.tgz, for a GPU host that has no Bazel.
sh_binary(
    name = "gpu_bundle",
    testonly = True,
    srcs = ["gpu_bundle.sh"],
    args = ["$(rootpaths %s)" % target for target in BUNDLED],
    data = BUNDLED + [
        "copy_libraries.sh",
        "run_bundle.sh",
        "//:libtulle.so",
    ],
    env = {"TULLE_PREFIX": PREFIX},
    tags = ["manual"],
)
