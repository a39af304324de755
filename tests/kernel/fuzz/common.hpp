// What the fuzz checks share. Any bytes must be safe, and each fast path must agree with a plain
// one.
#pragma once

#include <fuzzer/FuzzedDataProvider.h>

#include "encode/offsets.hpp"

namespace tokenry {

using Input = FuzzedDataProvider;

void check_scanners(Input& input);
void check_splitting(Input& input);
void check_pattern(Input& input);
void check_merging(Input& input);
void check_loading(Input& input);
void check_json(Input& input);

inline void require(bool holds) {
  if (!holds) __builtin_trap();
}

// Bytes beyond ASCII stand for characters of every class and length, which chance would not find.
inline std::string as_text(std::string_view bytes) {
  static constexpr std::u32string_view kCharacters =
      U"éÉǅʰſ\u0301\u0323\u093F\u0085\u00A0\u2028\u3000²٣’。Жж中あ\u1100\u1161가İﬁ😀𐐀𐐨𝟏\U000E0100€"
      U"\uFFFF▁Ġ\u200D\u0600";
  std::string text;
  for (u8 byte : bytes)
    append_utf8(byte < 0x80 ? byte : kCharacters[byte % kCharacters.size()], text);
  return text;
}

inline std::string short_text(Input& input, size_t most) {
  return as_text(input.ConsumeRandomLengthString(most));
}

template <class Enum>
Enum any_up_to(Input& input, Enum last) {
  return Enum(input.ConsumeIntegralInRange(0, int(last)));
}

inline std::vector<std::string> pieces_of(const SplitStep& step, std::string_view text) {
  std::vector<std::string> pieces;
  EachPiece keep([&](std::string_view piece) { pieces.emplace_back(piece); });
  if (!text.empty()) step.split(text, keep);
  return pieces;
}

// Any added tokens, normalizer and steps.
Splitter any_splitter(Input& input);

}  // namespace tokenry
