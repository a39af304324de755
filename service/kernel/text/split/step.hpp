// A step that cuts a text into pieces. Pieces are passed on a few hundred at a time.
#pragma once

#include <memory>
#include <string_view>

#include "base/piece_key.hpp"

namespace tokenry {

// None is empty, and all lie in one text, in order.
struct Pieces {
  static constexpr size_t kMost = 384;

  const char* const* starts;
  const char* const* ends;
  size_t count;

  std::string_view operator[](size_t index) const { return {starts[index], ends[index]}; }

  // How many of them, from the first on, start at least kPadding bytes before `readable_end`.
  size_t padded_within(const char* readable_end) const {
    size_t padded = count;
    while (padded && size_t(readable_end - starts[padded - 1]) < kPadding) --padded;
    return padded;
  }
};

class PieceSink {
 public:
  virtual void take(Pieces pieces) = 0;

  void take_one(std::string_view piece) {
    const char* ends[] = {piece.data(), piece.data() + piece.size()};
    take({ends, ends + 1, 1});
  }
};

// A sink that calls a function with each piece.
template <class Visit>
class EachPiece final : public PieceSink {
 public:
  explicit EachPiece(Visit visit) : visit_(visit) {}
  void take(Pieces pieces) override {
    for (size_t i = 0; i < pieces.count; ++i) visit_(pieces[i]);
  }

 private:
  Visit visit_;
};

// What a step does at a place in a text, compared with running on the two sides separately.
enum class Cut {
  unsafe,          // the pieces might differ
  inside_piece,    // they are the same, except that one piece spans the place
  between_pieces,  // they are the same
};

class SplitStep {
 public:
  virtual ~SplitStep() = default;
  virtual void split(std::string_view text, PieceSink& sink) const = 0;

  // Threads, shards and streams cut texts only where the steps allow it. A step allows nothing
  // unless it says so here. `before` is never white space in the text as sent.
  virtual Cut cut_between(char32_t /*before*/, char32_t /*after*/) const { return Cut::unsafe; }
};

using SplitPointer = std::shared_ptr<const SplitStep>;

// The patterns that have scanners of their own. Tests narrow `widest`, to run every scanner.
enum class Split { gpt2, cl100k, llama3, qwen2, o200k, deepseek, words };
enum class Vectors { none, avx2_or_neon, avx512 };
SplitPointer built_in_split(Split split, Vectors widest = Vectors::avx512);

// The pre-tokenizers that drop white space, named as in tokenizer.json.
enum class SpaceSplit { BertPreTokenizer, Whitespace, WhitespaceSplit };
SplitPointer space_split(SpaceSplit split, Vectors widest = Vectors::avx512);

// Cuts before each `mark`, as Metaspace does.
SplitPointer mark_split(char32_t mark);

// What becomes of each match, named as in tokenizer.json. `invert` swaps matches and gaps.
enum class Behavior { Isolated, Removed, Contiguous, MergedWithPrevious, MergedWithNext };
SplitPointer pattern_split(std::string_view pattern, Behavior behavior, bool invert);

}  // namespace tokenry
