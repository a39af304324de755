#include "base/python_string.hpp"

#include <array>

#include "base/errors.hpp"

namespace tokenry {
namespace {

constexpr int kBlock = 32, kPrefetchAhead = 1024;
constexpr char32_t kPlane = 0x10000;

// The first plane in UTF-8, with each length in the top byte. It spares a branch per character.
const auto kSpellings = [] {
  std::array<u32, kPlane> spellings;
  for (char32_t code = 0; code < kPlane; ++code) {
    char bytes[4] = {};
    bytes[3] = char(write_utf8(code, bytes) - bytes);
    spellings[code] = load<u32>(bytes);
  }
  return spellings;
}();

template <class Unit>
char* write_singly(const Unit* at, const Unit* end, char* out) {
  for (; at != end; ++at) {
    if (is_surrogate(*at)) throw LoneSurrogate(*at);
    out = write_utf8(*at, out);
  }
  return out;
}

template <class Unit>
char* write(const void* units, size_t length, char* __restrict out) {
  const Unit *at = static_cast<const Unit*>(units), *end = at + length;
  for (; end - at >= kBlock; at += kBlock) {
    // The processor's own prefetching stops at the end of each page.
    const Unit* ahead = at + std::min<size_t>(kPrefetchAhead, end - at - kBlock);
    prefetch_for_one_use(ahead), prefetch_for_one_use(ahead + kBlock / 2);
    Unit bits = 0, surrogates = 0;
#pragma GCC unroll 1  // or it is unrolled before it can be vectorized
    for (int i = 0; i < kBlock; ++i) bits |= at[i], surrogates |= Unit(at[i] - 0xD800) < 0x800;
    if (bits < 0x80) {
      for (int i = 0; i < kBlock; ++i) out[i] = char(at[i]);
      out += kBlock;
    } else if (char32_t{bits} >= kPlane || (sizeof(Unit) > 1 && surrogates)) {
      out = write_singly(at, at + kBlock, out);
    } else {
#pragma GCC unroll 8
      for (int i = 0; i < kBlock; ++i) {
        u32 spelling = kSpellings[at[i]];
        std::memcpy(out, &spelling, sizeof spelling);
        out += spelling >> 24;
      }
    }
  }
  return write_singly(at, end, out);
}

}  // namespace

std::string_view Text::utf8(Buffer<char>& storage) const {
  if (is_utf8) return {static_cast<const char*>(units), length};
  storage.clear();
  char* out = storage.room(length * std::min(width + 1, 4) + kPadding);
  auto write_units = width == 1 ? write<u8> : width == 2 ? write<u16> : write<u32>;
  storage.end_at(write_units(units, length, out));
  return {out, storage.size()};
}

}  // namespace tokenry
