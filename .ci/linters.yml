channels:
  - conda-forge
dependencies:
  - buildifier=8
  - clang=22
  - clang-tools=22
  - gxx=14  # The standard library that clang-tidy reads.
  - llvm-openmp
  - mypy=1
  - ruff=0
