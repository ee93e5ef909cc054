// What each file here starts from.

#include <hwy/highway.h>

#include "bazel/standard.h"
