"""Compiles and runs the C++ blocks of the manual."""

load("//tests:suites.bzl", "test_library")

def page_test(name, page, deps, **kwargs):
    """Declares <name>_test, which runs a page's blocks within the fixture <name>.cc.

    Args:
      name: The fixture's name. weave.awk says how the blocks are put into it.
      page: The label of a Markdown file.
      deps: What the fixture and the blocks need.
      **kwargs: For the test.
    """
    native.genrule(
        name = name + "_code",
        srcs = ["weave.awk", page, name + ".cc"],
        outs = [name + "_code.cpp"],  # Not .cc, which clang-tidy would read.
        cmd = "awk -f $(location weave.awk) $(location %s) $(location %s.cc) >$@" % (page, name),
    )
    test_library(
        name = name + "_library",
        srcs = [name + "_code"],
        copts = ["-Wno-unused"],  # A page may make a value just to show how.
        deps = deps,
        alwayslink = True,
    )
    native.cc_test(
        name = name + "_test",
        deps = [name + "_library"],
        tags = ["no_sanitizer"],  # They would show nothing that the other tests do not.
        **kwargs
    )
