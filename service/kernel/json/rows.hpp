// Writes a short JSON value for each token, from columns. Python says what goes between them, so
// one loop serves every server's format.
#pragma once

#include <string_view>
#include <variant>
#include <vector>

#include "base/memory.hpp"

namespace tokenry {

// Stretches of UTF-8 that lie between characters. Each is written as a JSON string.
struct Excerpts {
  std::string_view text;
  std::span<const u32> starts, ends;
};

// The same JSON in every row; JSON for each row; a number for each; or a string for each.
using Column =
    std::variant<std::string_view, std::vector<std::string_view>, std::span<const u32>, Excerpts>;

// Each column but the first kind must have `count` cells.
void write_rows(std::span<const Column> columns, size_t count, Buffer<char>& json);

}  // namespace tokenry
