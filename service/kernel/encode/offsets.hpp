// Where tokens and pieces lie in the text as it was sent, in code points. This runs the same steps
// as `Splitter::split`, but records what each one changes.
#pragma once

#include "base/python_string.hpp"
#include "encode/encoder.hpp"

namespace tokenry {

struct Spans {
  Buffer<u32> ids, starts, ends;
};

// Sorted, disjoint ranges of code points that no added token may overlap.
using LiteralRanges = std::span<const std::pair<u32, u32>>;

Spans encode_spans(const Encoder& encoder, std::string_view text, bool parse_special,
                   LiteralRanges literal = {});

// Where a normalizer makes one character of several, `tokenizers` spans only one of them. This
// widens such spans, so that they skip only what the vocabulary discards.
void close_gaps(const Splitter& splitter, std::string_view text, Spans& spans);

// Offsets in code points, as offsets in UTF-8 bytes or UTF-16 units. They should be nearly in
// order.
Buffer<u32> in_units(const Text& text, std::span<const u32> offsets, bool to_utf16);

struct LocatedPiece {
  std::string text;  // as the model gets it
  u32 start, end;
  std::optional<Id> added;
};

std::vector<LocatedPiece> locate_pieces(const Splitter& splitter, std::string_view text,
                                        bool parse_special);

}  // namespace tokenry
