#include "json/skeleton.hpp"

#include "json/ids.hpp"

namespace tokenry {
namespace {

constexpr size_t kShortestArray = 64;  // in bytes; a shorter one gains nothing by leaving

// Each adds what stands for the start of `json`, and says how many bytes that was.
size_t add_array(std::string_view json, JsonSkeleton& skeleton) {
  size_t first = skeleton.ids.size(), length = read_json(json, skeleton.ids);
  if (length < kShortestArray) {
    skeleton.ids.end_at(skeleton.ids.items().data() + first);
    skeleton.text += '[';
    return 1;
  }
  skeleton.text += "[\"\"," + std::to_string(first) + ',';
  skeleton.text += std::to_string(skeleton.ids.size()) + ']';
  return length;
}

size_t add_string(std::string_view json, JsonSkeleton& skeleton) {
  std::optional<JsonString> string = measure_string(json.substr(1));
  if (!string) return 0;
  skeleton.text += '"' + std::to_string(skeleton.strings.size()) + '"';
  skeleton.strings.push_back(*string);
  return string->source.size() + 2;
}

size_t add_byte(std::string_view json, JsonSkeleton& skeleton) {
  skeleton.text += json[0];
  return 1;
}

}  // namespace

std::optional<JsonSkeleton> json_skeleton(std::string_view json, size_t limit) {
  JsonSkeleton skeleton;
  while (!json.empty()) {
    auto add = json[0] == '"' ? add_string : json[0] == '[' ? add_array : add_byte;
    size_t length = add(json, skeleton);
    if (!length || skeleton.text.size() > limit) return {};
    json.remove_prefix(length);
  }
  return skeleton;
}

}  // namespace tokenry
