// Where tokens and pieces lie in the text as it was sent, in code points. This runs the same steps
// as `Splitter::split`, but records what each one changes.
#pragma once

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

struct LocatedPiece {
  std::string text;  // as the model gets it
  u32 start, end;
  std::optional<Id> added;
};

std::vector<LocatedPiece> locate_pieces(const Splitter& splitter, std::string_view text,
                                        bool parse_special);

}  // namespace tokenry
