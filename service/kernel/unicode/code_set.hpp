// Sets of code points, and the pinned ones that patterns and normalizers refer to by name.
#pragma once

#include <optional>
#include <vector>

#include "unicode/unicode.hpp"

namespace tokenry {

struct CodeSet {
  std::vector<char32_t> bounds;  // rising; the set starts at the first, stops at the second, ...

  static CodeSet range(char32_t first, char32_t last) { return {{first, last + 1}}; }
  static CodeSet of(char32_t code) { return range(code, code); }

  bool has(char32_t code) const {
    return (std::ranges::upper_bound(bounds, code) - bounds.begin()) % 2;
  }
  void for_each(auto&& visit) const {
    for (size_t i = 0; i < bounds.size(); i += 2) {
      for (char32_t code = bounds[i]; code < bounds[i + 1]; ++code) visit(code);
    }
  }

  CodeSet operator|(const CodeSet& other) const;
  CodeSet operator&(const CodeSet& other) const;
  CodeSet operator~() const;
  bool operator==(const CodeSet&) const = default;
};

// A general category such as "Lu" or "L", a script such as "Han", or a private set such as
// "_Space". generate_properties.py lists them. Throws Unsupported for any other name.
CodeSet property(std::string_view name);

}  // namespace tokenry
