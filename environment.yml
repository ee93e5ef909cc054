# The toolchain and the libraries that Tulle is built with. ./bazelw installs them on first use.
channels:
  - conda-forge
dependencies:
  # Bazel 8.7 cannot be installed, for want of its dependency ijar 8.7, and 9 reads no WORKSPACE.
  - bazel=7.7.1
  - binutils=2.46
  - cli11=2.7
  - dlpack=1.3
  - fmt=12.2
  - gtest=1.18
  - gxx=16
  - libhwy=1.4
  - libiconv=1.18
  - libzip=1.12
  - metis=5.2
  - nlohmann_json=3.12
  - openblas=0.3.34=pthreads*  # The other build would put LLVM's OpenMP in the place of GCC's.
  - openmpi=5
  - patchelf=0.19
  - sleef=3.9
  - zlib=1.3
