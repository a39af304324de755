// The split patterns on 64 bytes of UTF-8 at once. Each class of character becomes a 64-bit mask,
// and the places where pieces start follow from shifts of those masks, with no branch per piece.
// The rare cases are not solved here: the window stops short of them, and plain code goes on.
#pragma once

#include "base/vectors.hpp"
#include "text/split/deepseek.hpp"

namespace tokenry::windows {

constexpr int kReach = 64 + 2;  // a window, and the rest of a character at its end

// The characters beyond ASCII. Every byte of one is in its class.
class Wide {
 public:
  u64 hard = 0;  // numbers, spaces, and characters of four bytes

  template <class Bytes>
  TOKENRY_VECTORS Wide(const char* at, const Bytes& bytes, const u8* table) {
    u64 wide = bytes.having(0x80);
    inner_ = wide & ~bytes.having(0x40);
    char spread[64 + 4] = {};
    for (u64 leads = wide & ~inner_; leads; leads &= leads - 1) {
      const char* lead = at + std::countr_zero(leads);
      u32 code = (lead[0] & 0x1F) << 12 | (lead[1] & 0x3F) << 6 | (lead[2] & 0x3F);
      u32 repeated = table[lead[0] & 0x20 ? code : code >> 6] * 0x01010101u;
      std::memcpy(spread + (lead - at), &repeated, sizeof repeated);
    }
    Bytes classes(spread);
#pragma GCC unroll 8
    for (int bit = 0; bit < 8; ++bit) by_bit_[bit] = wide & classes.having(u8(1 << bit));
    hard = of(kNumber) | of(kSpace) | bytes.between('\xF0', '\xFF');
  }

  u64 of(u8 kind) const { return by_bit_[std::countr_zero(kind)]; }

  // From the first bytes of characters to those of the next ones.
  u64 next(u64 firsts) const { return (inner_ + (firsts << 1)) & ~inner_; }

 private:
  u64 inner_ = 0;  // continuation bytes
  u64 by_bit_[8] = {};
};

// The same for a window of ASCII, so that the compiler drops all that it does not need.
struct NoWide {
  static constexpr u64 hard = 0;
  u64 of(u8) const { return 0; }
  u64 next(u64 firsts) const { return firsts << 1; }
};

struct Window {
  u64 starts;  // of pieces, as far as they are certain; never bit 0
  u64 hard;    // bytes that need the plain code
  u64 plain_ends;  // some ends of pieces, which take only a few instructions to find
};

inline u64 run_starts(u64 mask) { return mask & ~(mask << 1); }

// The highest bit of a mask that is not 0, and all the bits below it.
inline u64 up_to_last(u64 mask) { return ~0ull >> std::countl_zero(mask); }

template <Split split, class Bytes, class AnyWide>
TOKENRY_VECTORS inline Window find_starts(const Bytes& bytes, const AnyWide& wide) {
  u64 upper = bytes.between('A', 'Z'), lower = bytes.between('a', 'z');
  u64 letter = upper | lower | wide.of(kLetter) | (split == Split::o200k ? wide.of(kMark) : 0);
  u64 digit = bytes.between('0', '9'), space = bytes.equal(' ');
  u64 white = space | bytes.between('\t', '\r'), other = ~(letter | digit | white);
  u64 hard = wide.hard;

  u64 starts;
  if constexpr (split == Split::gpt2) {
    starts = (run_starts(letter) | run_starts(digit) | run_starts(other)) & ~(space << 1);
    starts |= run_starts(white) | (white & ~(white >> 1));
  } else {
    u64 newline = bytes.equal('\n') | bytes.equal('\r'), blank = white & ~newline;
    u64 punctuation = run_starts(other) & ~(space << 1);
    u64 last_blank = blank & ~(white >> 1);
    if constexpr (split == Split::deepseek) {
      // Only ASCII punctuation leads a word, and it takes only ASCII letters.
      u64 ascii = upper | lower, visible = bytes.between('!', '~');
      u64 east = wide.of(deepseek::kEastAsian), led = (punctuation & visible) << 1 & ascii;
      starts = punctuation | run_starts(east) | ((ascii + led) & ~ascii);
      starts |= run_starts(letter & ~east) & ~(led | blank << 1);
      last_blank &= ~((digit | east) >> 1);
      hard |= other & (east | ~(visible | wide.of(kOther)));
    } else {
      starts = punctuation | (run_starts(letter) & ~(wide.next(punctuation) | blank << 1));
    }

    u64 groups = split == Split::qwen2 ? digit : run_starts(digit);
    u64 third = split == Split::qwen2 ? 0 : digit & digit << 1 & digit << 2;
    // Most numbers have one group or two, and a branch for each would be mispredicted.
    do {
      u64 following = groups << 3 & third;
      starts |= groups | following;
      groups = following << 3 & third;
    } while (groups);

    // Adding a run's first bit carries through the run: that finds its whole, and its end.
    u64 after_punctuation = newline & ~(newline + (newline & other << 1));
    u64 indent = blank & newline << 1;
    starts |= run_starts(white & ~after_punctuation) | indent | last_blank;
    hard |= (blank + indent) & newline;  // a line of blanks
    if constexpr (split == Split::o200k) {
      upper |= wide.of(kUpper), lower |= wide.of(kLower);
      u64 after_lower = upper & ~lower & lower << 1;
      starts |= after_lower;
      hard |= after_lower & upper << 1;  // a capital after a mark or a letter of no case
      hard |= wide.of(kMark) & run_starts(letter);
      hard |= bytes.equal('/') & after_punctuation << 1;
    }
  }
  u64 may_contract = split == Split::o200k ? letter << 1 : starts | 1;
  if (split != Split::deepseek)
    hard |= bytes.equal('\'') & may_contract & (letter >> 1 | 1ull << 63);
  // How white space is cut depends on what follows it.
  u64 certain = ~white & (hard - 1) & ~hard;
  // The same places as the safe cuts in built_in.cpp, but for ASCII words only.
  u64 ascii_letter = bytes.between('A', 'Z') | bytes.between('a', 'z');
  u64 may_go_on = ascii_letter | digit | bytes.having(0x80) | bytes.equal('\'');
  u64 plain_ends = (space & ~white << 1) | (ascii_letter << 1 & ~may_go_on);
  return {starts & ~1ull & up_to_last(certain | 1), hard, plain_ends};
}

// `at` is the start of a piece.
template <Split split, class Bytes>
TOKENRY_VECTORS inline Window scan(const char* at, const u8* table) {
  Bytes bytes(at);
  if (!bytes.having(0x80)) return find_starts<split>(bytes, NoWide());
  return find_starts<split>(bytes, Wide(at, bytes, table));
}

}  // namespace tokenry::windows
