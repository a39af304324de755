// Takes the strings and the long arrays of ids out of a JSON text, so that they can be read without
// the GIL. Any quote outside a string begins one, so this needs no grammar: the skeleton that is
// left has a value of the same type in the place of each, and a JSON parser judges that.
#pragma once

#include <string>
#include <vector>

#include "json/strings.hpp"

namespace tokenry {

struct JsonSkeleton {
  // The strings are "0", "1" and so on. An array is ["",3,70] if it held `ids` from 3 up to 70.
  std::string text;
  std::vector<JsonString> strings;
  Buffer<Id> ids;
};

// Nothing if a string is not valid, or if the skeleton would be longer than `limit`.
std::optional<JsonSkeleton> json_skeleton(std::string_view json, size_t limit);

}  // namespace tokenry
