// Takes the strings out of a JSON text, so that they can be decoded without the GIL. Any quote
// outside a string begins one, so this needs no grammar: the outline that is left has a number in
// each string's place, and a JSON parser judges that.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "unicode.hpp"

namespace tokenry {

struct JsonString {
  std::string_view source;  // between its quotes
  size_t length = 0;        // in code points
  char32_t bits = 0;        // of all its code points together

  // Writes `length` code points, of `width` bytes each.
  void decode(void* units, int width) const;
};

struct JsonOutline {
  std::string text;  // in which the strings are "0", "1" and so on
  std::vector<JsonString> strings;
};

// Nothing if a string is not valid, or if the outline would be longer than `limit`.
std::optional<JsonOutline> outline_json(std::string_view json, size_t limit);

}  // namespace tokenry
