load(":precompiled.bzl", "precompiled_header")
load(":tidy.bzl", "tidy_header")

package(default_visibility = ["//visibility:public"])

exports_files([
    "nvcc.yml",
    "standard.h",
])

config_setting(
    name = "without_nvcc",
    define_values = {"nvcc": "off"},
)

config_setting(
    name = "portable",
    define_values = {"machines": "all"},
)

config_setting(
    name = "this_machine_only",
    define_values = {"machines": "this"},
)

config_setting(
    name = "sanitized",
    define_values = {"sanitizer": "on"},
)

cc_library(
    name = "standard_header",
    hdrs = ["standard.h"],
    deps = ["@libraries//:fmt"],
)

precompiled_header(
    name = "standard",
    src = "standard.h",
    deps = ["@libraries//:fmt"],
)

tidy_header(
    name = "tidy_header",
    src = "standard.h",
    tags = ["manual"],
)
