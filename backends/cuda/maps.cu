#include "tulle/backends/cuda/map.h"

void tulle::internal::cuda::register_maps() { register_map_family<kComparableTypes>(); }
