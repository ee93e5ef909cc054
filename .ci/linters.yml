channels:
  - conda-forge
dependencies:
  - buildifier=8.5
  - clang=22
  - clang-tools=22
  - gxx=16  # The standard library that clang-tidy reads.
  - llvm-openmp
  - mypy=2
  - ruff=0.16
