// The split patterns on 64 bytes of ASCII at once. Each class of character becomes a 64-bit mask,
// and the places where pieces start follow from shifts of those masks, with no branch per piece.
// The rare cases are not solved here: the window stops short of them, and patterns.hpp goes on.
#pragma once

#include <immintrin.h>

#include <bit>

#include "patterns.hpp"

#define TOKENRY_AVX2 __attribute__((target("avx2,bmi,bmi2,lzcnt,popcnt")))

namespace tokenry::avx2 {

constexpr int kWindow = 64;

struct Bytes {
  __m256i low, high;

  TOKENRY_AVX2 explicit Bytes(const char* at)
      : low(_mm256_loadu_si256(reinterpret_cast<const __m256i*>(at))),
        high(_mm256_loadu_si256(reinterpret_cast<const __m256i*>(at + 32))) {}

  TOKENRY_AVX2 static u64 top_bits(__m256i low, __m256i high) {
    return u32(_mm256_movemask_epi8(low)) | u64(u32(_mm256_movemask_epi8(high))) << 32;
  }
  TOKENRY_AVX2 u64 beyond_ascii() const { return top_bits(low, high); }
  TOKENRY_AVX2 u64 equal(char byte) const {
    __m256i wanted = _mm256_set1_epi8(byte);
    return top_bits(_mm256_cmpeq_epi8(low, wanted), _mm256_cmpeq_epi8(high, wanted));
  }
  // Moves the range to the bottom of the signed bytes, where one comparison finds it.
  TOKENRY_AVX2 u64 between(char first, char last) const {
    __m256i shift = _mm256_set1_epi8(char(128 - first));
    __m256i limit = _mm256_set1_epi8(char(-127 + last - first));
    return top_bits(_mm256_cmpgt_epi8(limit, _mm256_add_epi8(low, shift)),
                    _mm256_cmpgt_epi8(limit, _mm256_add_epi8(high, shift)));
  }
};

struct Window {
  u64 starts;  // of pieces, as far as they are certain; never bit 0
  u64 hard;    // bytes that need patterns.hpp
};

inline u64 run_starts(u64 mask) { return mask & ~(mask << 1); }

// `at` is the start of a piece.
template <Split split>
TOKENRY_AVX2 inline Window scan(const char* at) {
  Bytes bytes(at);
  u64 upper = bytes.between('A', 'Z'), lower = bytes.between('a', 'z'), letter = upper | lower;
  u64 digit = bytes.between('0', '9'), space = bytes.equal(' ');
  u64 white = space | bytes.between('\t', '\r'), other = ~(letter | digit | white);
  u64 hard = bytes.beyond_ascii();
  hard |= bytes.equal('\'') & ((letter | hard) >> 1 | 1ull << 63);  // perhaps a contraction

  u64 starts;
  if constexpr (split == Split::gpt2) {
    starts = (run_starts(letter) | run_starts(digit) | run_starts(other)) & ~(space << 1);
    starts |= run_starts(white) | (white & ~(white >> 1));
  } else {
    u64 newline = bytes.equal('\n') | bytes.equal('\r'), blank = white & ~newline;
    u64 punctuation = run_starts(other) & ~(space << 1);
    starts = punctuation | (run_starts(letter) & ~((punctuation | blank) << 1));

    u64 groups = split == Split::qwen2 ? digit : run_starts(digit);
    u64 third = split == Split::qwen2 ? 0 : digit & digit << 1 & digit << 2;
    for (; groups; groups = groups << 3 & third) starts |= groups;

    // Adding a run's first bit carries through the run: that finds its whole, and its end.
    u64 after_punctuation = newline & ~(newline + (newline & other << 1));
    u64 indent = blank & newline << 1;
    starts |= run_starts(white & ~after_punctuation) | indent | (blank & ~(white >> 1));
    hard |= (blank + indent) & newline;  // a line of blanks
    if constexpr (split == Split::o200k) {
      starts |= upper & lower << 1;
      hard |= bytes.equal('/') & after_punctuation << 1;
    }
  }
  // How white space is cut depends on what follows it.
  u64 certain = ~white & (hard - 1) & ~hard;
  return {_bzhi_u64(starts & ~1ull, 64 - std::countl_zero(certain)), hard};
}

// Writes 8 places at a time, some past the last, since a loop of the exact length is mispredicted.
TOKENRY_AVX2 inline const char** write_starts(const char* at, u64 starts, const char** out) {
  const char** end = out + std::popcount(starts);
  for (int round = 0; round < 2 || out < end; ++round) {
#pragma GCC unroll 8
    for (int i = 0; i < 8; ++i, starts = _blsr_u64(starts)) *out++ = at + _tzcnt_u64(starts);
  }
  return end;
}

}  // namespace tokenry::avx2
