load("//tests:suites.bzl", "suite", "test_library")

package(default_testonly = True)

test_library(
    name = "samples",
    srcs = ["samples.cc"],
    hdrs = ["samples.h"],
    deps = [
        "@libraries//:fmt",
        "@libraries//:zlib",
    ],
)

test_library(
    name = "fuzz_targets",
    srcs = ["fuzz/targets.cc"],
    hdrs = ["fuzz/targets.h"],
    deps = [
        ":samples",
        "//:headers",
    ],
)

# fuzz/run links this with libFuzzer. Here it is only compiled, so that it cannot fall behind.
test_library(
    name = "fuzz_entry",
    srcs = ["fuzz/entry.cc"],
    deps = [":fuzz_targets"],
)

suite(
    name = "binary_test",
    srcs = [
        "exchange_test.cc",
        "numpy_test.cc",
        "safetensors_test.cc",
        "writing_test.cc",
    ],
    deps = [
        ":samples",
        "@libraries//:dlpack",
    ],
)

suite(
    name = "text_test",
    srcs = [
        "matrix_market_numbers_test.cc",
        "table_kinds_test.cc",
        "table_test.cc",
        "tables.h",
    ],
    simulated = False,
)

suite(
    name = "fuzz_test",
    srcs = ["fuzz_test.cc"],
    simulated = False,
    deps = [":fuzz_targets"],
)
