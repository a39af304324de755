// A Python string's own storage. Turning it into UTF-8 here, a slice at a time, needs no GIL, runs
// on every thread, and leaves no second copy attached to the string.
#pragma once

#include "errors.hpp"
#include "unicode.hpp"

namespace tokenry {

struct Text {
  const void* units;
  size_t length;
  int width;  // bytes per code point: 1, 2 or 4
  bool is_ascii;

  Text slice(size_t start, size_t end) const {
    return {static_cast<const char*>(units) + start * width, end - start, width, is_ascii};
  }

  // The result is the string's storage or lies in `storage`.
  std::string_view utf8(Buffer<char>& storage) const {
    if (is_ascii) return {static_cast<const char*>(units), length};
    storage.clear();
    char* out = storage.room(length * std::min(width + 1, 4));
    return {out, width == 1 ? write<u8>(out) : width == 2 ? write<u16>(out) : write<u32>(out)};
  }

 private:
  template <class Unit>
  char* write(char* __restrict out) const {
    constexpr int kBlock = 16;
    const Unit *at = static_cast<const Unit*>(units), *end = at + length;
    auto write_one = [&](char32_t code) {
      if (code - 0xD800 < 0x800) [[unlikely]] throw LoneSurrogate(code);
      out = write_utf8(code, out);
    };
    for (; end - at >= kBlock; at += kBlock) {
      Unit block[kBlock];
      std::memcpy(block, at, sizeof block);
      if (is_all_ascii(block)) {
        for (int i = 0; i < kBlock; ++i) out[i] = char(block[i]);
        out += kBlock;
      } else {
        for (int i = 0; i < kBlock; ++i) write_one(at[i]);
      }
    }
    while (at != end) write_one(*at++);
    return out;
  }

  template <class Unit, size_t size>
  static bool is_all_ascii(const Unit (&block)[size]) {
    constexpr u64 kAsciiBits = ~0ull / Unit(~0u) * 0x7F;
    u64 bits = 0;
    for (size_t i = 0; i < size; i += 8 / sizeof(Unit)) bits |= load<u64>(block + i);
    return !(bits & ~kAsciiBits);
  }
};

}  // namespace tokenry
