# The CUDA compiler, for a machine whose toolkit has one that is too old for GCC 16 and C++23.
# conda-forge's is too, so this is NVIDIA's own package.
channels:
  - conda-forge
dependencies:
  - pip
  - pip:
      - nvidia-cuda-cccl==13.*
      - nvidia-cuda-crt==13.5.*
      - nvidia-cuda-nvcc==13.5.*
      - nvidia-cuda-runtime==13.5.*  # For its headers, which must be the compiler's.
      - nvidia-nvvm==13.5.*
