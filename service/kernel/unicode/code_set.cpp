#include "unicode/code_set.hpp"

#include <functional>

#include "base/errors.hpp"

namespace tokenry {
namespace {

struct Property {
  std::string_view name;
  std::initializer_list<char32_t> bounds;
};

const Property kProperties[] = {
#include "unicode/properties.inc"
};

CodeSet combine(const CodeSet& left, const CodeSet& right, auto&& keeps) {
  auto bound = [](const CodeSet& set, size_t i) -> char32_t {
    return i < set.bounds.size() ? set.bounds[i] : UINT32_MAX;
  };
  CodeSet combined;
  // A set has the code points after an odd number of its bounds.
  for (size_t i = 0, j = 0; i < left.bounds.size() || j < right.bounds.size();) {
    char32_t code = std::min(bound(left, i), bound(right, j));
    i += bound(left, i) == code;
    j += bound(right, j) == code;
    bool is_open = combined.bounds.size() % 2;
    if (keeps(i % 2 == 1, j % 2 == 1) != is_open) combined.bounds.push_back(code);
  }
  return combined;
}

}  // namespace

CodeSet CodeSet::operator|(const CodeSet& other) const {
  return combine(*this, other, std::logical_or());
}

CodeSet CodeSet::operator&(const CodeSet& other) const {
  return combine(*this, other, std::logical_and());
}

CodeSet CodeSet::operator~() const {
  return combine(*this, range(0, kCodePoints - 1), std::not_equal_to());
}

CodeSet property(std::string_view name) {
  std::optional<CodeSet> found;
  for (const Property& each : kProperties) {
    bool is_subcategory = each.name.size() == 2 && each.name.substr(0, 1) == name;
    if (each.name == name || is_subcategory)
      found = found.value_or(CodeSet()) | CodeSet{each.bounds};
  }
  if (!found) throw Unsupported("the property \\p{" + std::string(name.substr(0, 40)) + "}");
  return *found;
}

}  // namespace tokenry
