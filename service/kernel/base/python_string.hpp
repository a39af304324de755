// A Python string's own storage. Turning it into UTF-8 here, a slice at a time, needs no GIL, runs
// on every thread, and leaves no second copy attached to the string.
#pragma once

#include "unicode/unicode.hpp"

namespace tokenry {

struct Text {
  const void* units;
  size_t length;
  int width;     // bytes per code point: 1, 2 or 4
  bool is_utf8;  // as ASCII is; the units are then bytes

  Text slice(size_t start, size_t end) const {
    return {static_cast<const char*>(units) + start * width, end - start, width, is_utf8};
  }

  // The result is the string's storage or else all of `storage`.
  std::string_view utf8(Buffer<char>& storage) const;
};

}  // namespace tokenry
