// What the tests start from.

#include <gtest/gtest.h>
#include <tulle/tulle.h>

#include <fstream>
#include <random>

#include "bazel/standard.h"
