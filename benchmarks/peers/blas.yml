# The C++ libraries that the kernels are measured beside. PyTorch needs an older MKL, so it has its
# own environment.
channels:
  - conda-forge
dependencies:
  - eigen
  - gxx=16
  - mkl-devel
