#include "tulle/backends/install.h"

void tulle::internal::cuda::install() {}
