// Apart from the real types, so that the two slowest files compile side by side.

#include "tulle/backends/cuda/map.h"

void tulle::internal::cuda::register_complex_maps() { register_map_family<kComplexTypes>(); }
