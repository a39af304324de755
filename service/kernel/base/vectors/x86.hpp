// The names of vectors.hpp in AVX2, and the scanners' questions in AVX-512 too. Both are chosen at
// run time, so one build runs on any processor.
#pragma once

#include <immintrin.h>

#include <array>
#include <numeric>

#define TOKENRY_HAS_VECTORS
#define TOKENRY_VECTORS __attribute__((target("avx2,bmi,bmi2,lzcnt,popcnt")))
#define TOKENRY_AVX512 \
  __attribute__((target("avx2,bmi,bmi2,lzcnt,popcnt,avx512f,avx512bw,avx512vl,avx512vbmi2")))

namespace tokenry {

inline bool has_vectors() {
  return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi2");
}

// The earlier processors with AVX-512, which slow down when they use it, lack VBMI2.
inline bool has_avx512() { return has_vectors() && __builtin_cpu_supports("avx512vbmi2"); }

// `VectorBytes::having` for code that runs on any processor.
inline u64 having(const u8* bytes, u8 bit) {
  u64 mask = 0;
  for (int i = 0; i < 64; i += 16) {
    __m128i shifted = _mm_slli_epi16(load<__m128i>(bytes + i), std::countl_zero(bit));
    mask |= u64(_mm_movemask_epi8(shifted)) << i;
  }
  return mask;
}

using Sixteen = u8 __attribute__((vector_size(16)));

// The table's entry for the low four bits of each index, which must be below 128.
TOKENRY_VECTORS inline Sixteen shuffle(Sixteen table, Sixteen indexes) {
  return Sixteen(_mm_shuffle_epi8(__m128i(table), __m128i(indexes)));
}

// All but the first of `bytes`, and then the first of `next`.
TOKENRY_VECTORS inline Sixteen shift_in(Sixteen bytes, Sixteen next) {
  return Sixteen(_mm_alignr_epi8(__m128i(next), __m128i(bytes), 1));
}

class VectorBytes {
 public:
  TOKENRY_VECTORS explicit VectorBytes(const char* at)
      : low_(_mm256_loadu_si256(reinterpret_cast<const __m256i*>(at))),
        high_(_mm256_loadu_si256(reinterpret_cast<const __m256i*>(at + 32))) {}

  TOKENRY_VECTORS u64 having(u8 bit) const {
    int shift = std::countl_zero(bit);
    return top_bits(_mm256_slli_epi16(low_, shift), _mm256_slli_epi16(high_, shift));
  }
  TOKENRY_VECTORS u64 equal(char byte) const {
    __m256i wanted = _mm256_set1_epi8(byte);
    return top_bits(_mm256_cmpeq_epi8(low_, wanted), _mm256_cmpeq_epi8(high_, wanted));
  }
  // Moves the range to the bottom of the signed bytes, where one comparison finds it.
  TOKENRY_VECTORS u64 between(char first, char last) const {
    __m256i shift = _mm256_set1_epi8(char(128 - first));
    __m256i limit = _mm256_set1_epi8(char(-127 + last - first));
    return top_bits(_mm256_cmpgt_epi8(limit, _mm256_add_epi8(low_, shift)),
                    _mm256_cmpgt_epi8(limit, _mm256_add_epi8(high_, shift)));
  }
  TOKENRY_VECTORS u64 among(const ByteRows& set) const {
    return top_bits(is_among(set, low_), is_among(set, high_));
  }

  TOKENRY_VECTORS void translate(const u8 (&table)[128], char* out) const {
    _mm256_storeu_si256(reinterpret_cast<__m256i*>(out), translated(table, low_));
    _mm256_storeu_si256(reinterpret_cast<__m256i*>(out + 32), translated(table, high_));
  }

  static constexpr auto write_places = write_places_singly;

 private:
  TOKENRY_VECTORS static u64 top_bits(__m256i low, __m256i high) {
    return u32(_mm256_movemask_epi8(low)) | u64(u32(_mm256_movemask_epi8(high))) << 32;
  }

  // It gives 0 for an index whose top bit is set.
  TOKENRY_VECTORS static __m256i look_up(const u8* sixteen, __m256i indexes) {
    return _mm256_shuffle_epi8(_mm256_broadcastsi128_si256(load<__m128i>(sixteen)), indexes);
  }
  TOKENRY_VECTORS static __m256i middle_bits(__m256i bytes) {
    return _mm256_srli_epi16(bytes, 4) & _mm256_set1_epi8(7);
  }

  TOKENRY_VECTORS static __m256i is_among(const ByteRows& set, __m256i bytes) {
    __m256i row = look_up(set[0], bytes) | look_up(set[1], bytes ^ _mm256_set1_epi8(-128));
    __m256i bit = _mm256_shuffle_epi8(_mm256_set1_epi64x(0x8040201008040201), middle_bits(bytes));
    return _mm256_cmpeq_epi8(row & bit, bit);
  }

  TOKENRY_VECTORS static __m256i translated(const u8* table, __m256i bytes) {
    __m256i columns = bytes & _mm256_set1_epi8(15), result = _mm256_setzero_si256();
    for (char row = 0; row < 8; ++row) {
      __m256i is_in_row = _mm256_cmpeq_epi8(middle_bits(bytes), _mm256_set1_epi8(row));
      result |= look_up(table + 16 * row, columns) & is_in_row;
    }
    return result;
  }

  __m256i low_, high_;
};

class Avx512Bytes {
 public:
  TOKENRY_AVX512 explicit Avx512Bytes(const char* at) : all_(_mm512_loadu_si512(at)) {}

  TOKENRY_AVX512 u64 having(u8 bit) const {
    return _mm512_test_epi8_mask(all_, _mm512_set1_epi8(char(bit)));
  }
  TOKENRY_AVX512 u64 equal(char byte) const {
    return _mm512_cmpeq_epi8_mask(all_, _mm512_set1_epi8(byte));
  }
  TOKENRY_AVX512 u64 between(char first, char last) const {
    __m512i above = _mm512_sub_epi8(all_, _mm512_set1_epi8(first));
    return _mm512_cmple_epu8_mask(above, _mm512_set1_epi8(char(last - first)));
  }
  TOKENRY_AVX512 u64 among(const ByteRows& set) const {
    __m512i row = look_up(set[0], all_) | look_up(set[1], all_ ^ _mm512_set1_epi8(-128));
    __m512i middle_bits = _mm512_srli_epi16(all_, 4) & _mm512_set1_epi8(7);
    __m512i bit = _mm512_shuffle_epi8(_mm512_set1_epi64(0x8040201008040201), middle_bits);
    return _mm512_test_epi8_mask(row, bit);
  }

  TOKENRY_AVX512 static const char** write_places(const char* at, u64 mask, const char** out) {
    static constexpr auto kOffsets = [] {
      std::array<u8, 64> offsets;
      std::iota(offsets.begin(), offsets.end(), 0);
      return offsets;
    }();
    alignas(64) u8 chosen[64];
    _mm512_store_si512(chosen, _mm512_maskz_compress_epi8(mask, _mm512_loadu_si512(&kOffsets)));
    __m512i base = _mm512_set1_epi64(reinterpret_cast<std::intptr_t>(at));
    int count = std::popcount(mask);
    for (int done = 0; done < 24 || done < count; done += 8) {
      __m512i offsets = _mm512_maskz_cvtepu8_epi64(0xFF, _mm_loadu_si64(chosen + done));
      _mm512_storeu_si512(out + done, _mm512_add_epi64(base, offsets));
    }
    return out + count;
  }

 private:
  TOKENRY_AVX512 static __m512i look_up(const u8* sixteen, __m512i indexes) {
    __m512i table = _mm512_maskz_broadcast_i32x4(0xFFFF, load<__m128i>(sixteen));
    return _mm512_shuffle_epi8(table, indexes);
  }

  __m512i all_;
};

}  // namespace tokenry
