// The names of vectors.hpp in NEON, which every 64-bit Arm processor has.
#pragma once

#include <arm_neon.h>

#define TOKENRY_HAS_VECTORS
#define TOKENRY_VECTORS

namespace tokenry {

inline bool has_vectors() { return true; }

using Sixteen = uint8x16_t;

// The table's entry for the low four bits of each index.
inline Sixteen shuffle(Sixteen table, Sixteen indexes) {
  return vqtbl1q_u8(table, indexes & vdupq_n_u8(15));
}

// All but the first of `bytes`, and then the first of `next`.
inline Sixteen shift_in(Sixteen bytes, Sixteen next) { return vextq_u8(bytes, next, 1); }

// NEON has no instruction that makes a mask. With every fourth byte in one register, four shifts
// put the answers in order.
class VectorBytes {
 public:
  explicit VectorBytes(const char* at) : quarters_(vld4q_u8(reinterpret_cast<const u8*>(at))) {}

  u64 having(u8 bit) const {
    return where([&](Sixteen bytes) { return vtstq_u8(bytes, vdupq_n_u8(bit)); });
  }
  u64 equal(char byte) const {
    return where([&](Sixteen bytes) { return vceqq_u8(bytes, vdupq_n_u8(byte)); });
  }
  u64 between(char first, char last) const {
    Sixteen lowest = vdupq_n_u8(first), range = vdupq_n_u8(last - first);
    return where([&](Sixteen bytes) { return vcleq_u8(bytes - lowest, range); });
  }
  u64 among(const ByteRows& set) const {
    uint8x16x2_t rows = {{vld1q_u8(set[0]), vld1q_u8(set[1])}};
    Sixteen bits = vreinterpretq_u8_u64(vdupq_n_u64(0x8040201008040201));
    return where([&](Sixteen bytes) {
      Sixteen row = vqtbl2q_u8(rows, vsliq_n_u8(bytes, vshrq_n_u8(bytes, 7), 4));
      return vtstq_u8(row, vqtbl1q_u8(bits, vshrq_n_u8(bytes, 4)));
    });
  }

  void translate(const u8 (&table)[128], char* out) const {
    uint8x16x4_t low = vld1q_u8_x4(table), high = vld1q_u8_x4(table + 64), translated;
    for (int i = 0; i < 4; ++i) {
      Sixteen indexes = quarters_.val[i] & vdupq_n_u8(127);
      translated.val[i] = vqtbx4q_u8(vqtbl4q_u8(low, indexes), high, indexes - vdupq_n_u8(64));
    }
    vst4q_u8(reinterpret_cast<u8*>(out), translated);
  }

  static constexpr auto write_places = write_places_singly;

 private:
  // `test` gives all ones or all zeros for each byte.
  template <class Test>
  u64 where(Test test) const {
    Sixteen first_two = vsriq_n_u8(test(quarters_.val[1]), test(quarters_.val[0]), 1);
    Sixteen last_two = vsriq_n_u8(test(quarters_.val[3]), test(quarters_.val[2]), 1);
    Sixteen four = vsriq_n_u8(last_two, first_two, 2);
    uint16x8_t twice = vreinterpretq_u16_u8(vsriq_n_u8(four, four, 4));
    return vget_lane_u64(vreinterpret_u64_u8(vshrn_n_u16(twice, 4)), 0);
  }

  uint8x16x4_t quarters_;
};

inline u64 having(const u8* bytes, u8 bit) {
  return VectorBytes(reinterpret_cast<const char*>(bytes)).having(bit);
}

}  // namespace tokenry
