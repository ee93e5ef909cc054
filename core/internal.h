#pragma once

// A name in `tulle` is public. One in `tulle::detail` is for the public headers' own use, and one
// in `tulle::internal` is neither installed nor exported.
namespace tulle::detail {}

namespace tulle::internal {
using namespace detail;
}
