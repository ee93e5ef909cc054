// What the examples' parts start from.

#include <tulle/tulle.h>

#include "bazel/standard.h"
