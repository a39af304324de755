// Extended grapheme clusters, by the rules of Unicode Standard Annex 29.
#pragma once

#include "unicode/unicode.hpp"

namespace tokenry {

enum class GraphemeClass : u8 {
  other,
  control,
  extend,
  linker,
  zero_width_joiner,
  spacing_mark,
  prefix_mark,
  regional_indicator,
  pictographic,
  consonant,
  // Korean letters and syllables.
  lead,
  vowel,
  trail,
  open_syllable,
  closed_syllable,
};

const GraphemeClass* grapheme_classes();  // by code point

// The end of the cluster that starts at `start`.
size_t grapheme_end(std::string_view text, size_t start);

}  // namespace tokenry
