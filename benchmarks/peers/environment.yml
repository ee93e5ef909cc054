# What Tulle is measured beside. The library, the examples and the tests never need it.
channels:
  - conda-forge
dependencies:
  - gxx=16  # For torch.compile.
  - python=3.13
  - pytorch-cpu=2.14
  - pytorch_geometric=2
  - safetensors=0
  - scipy=1
