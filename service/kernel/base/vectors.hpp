// Vector instructions, behind the same few names on each processor, so that a scanner is written
// once. `VectorBytes` holds 64 bytes, and each question about them gives a mask with a bit for each:
//
//   having(bit), equal(byte), between(first, last), among(set)
//   translate(table, out)        writes the table's entry for each byte's low seven bits
//   write_places(at, mask, out)  writes the address of each byte in a mask, and returns their end
//
// A function that uses them is marked TOKENRY_VECTORS, and is called only if `has_vectors()`.
#pragma once

#include <bit>
#include <string_view>

#include "base/memory.hpp"

namespace tokenry {

// A set of bytes. The top bit and low four bits pick an element, and the other three pick its bit.
using ByteRows = u8[2][16];

// A copy of the end of a text, from which a whole window may be read.
template <size_t size>
const char* padded_with_spaces(std::string_view text, char (&window)[size]) {
  std::memset(window, ' ', size);
  std::memcpy(window, text.data(), text.size());
  return window;
}

// Some are written past the last, since a loop of the exact length is mispredicted.
inline const char** write_places_singly(const char* at, u64 mask, const char** out) {
  const char** end = out + std::popcount(mask);
  for (int round = 0; round < 2 || out < end; ++round) {
#pragma GCC unroll 8
    for (int i = 0; i < 8; ++i, mask &= mask - 1) *out++ = at + std::countr_zero(mask);
  }
  return end;
}

}  // namespace tokenry

#if defined(__x86_64__)
#include "base/vectors/x86.hpp"
#elif defined(__aarch64__)
#include "base/vectors/neon.hpp"
#else
#include "base/vectors/plain.hpp"
#endif
