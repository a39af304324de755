// Everything that turns a text into pieces, and the places where that work can be divided.
//
// In order: cut out added tokens, normalize, cut out the added tokens that match normalized text,
// then run the steps. A step splits each piece further, or rewrites it.
#pragma once

#include <variant>

#include "text/added_tokens.hpp"
#include "text/normalize/normalizer.hpp"
#include "text/split/step.hpp"

namespace tokenry {

// Ends each document in a stream of corpus bytes. UTF-8 never holds it.
constexpr char kDocumentEnd = '\xFF';

// Changes each piece, as Metaspace does when it marks spaces and adds a prefix.
struct Rewrite {
  Normalizer normalizer;
  bool prefixes_only_start = false;  // only the piece at the start of the whole text gets a prefix
};

using Step = std::variant<SplitPointer, Rewrite>;

struct Passage {
  std::string_view text;
  bool continues = false;  // it follows a safe cut in a longer text
  size_t padding = 0;      // bytes after it that may be read
};

// Receives the pieces and added tokens of a text. A piece is valid only until `take` returns.
class TextSink : public PieceSink {
 public:
  virtual void take_token(Id id) = 0;

  const char* readable_end = nullptr;  // of the memory in which the latest pieces lie
};

class Splitter {
 public:
  Splitter(AddedTokens added, Normalizer normalizer, AddedTokens added_after,
           std::vector<Step> steps);

  const AddedTokens added;
  const Normalizer normalizer;
  const AddedTokens added_after;
  const std::vector<Step> steps;

  // Room for rewritten text. It starts empty, and is worth keeping from one text to the next.
  using Scratch = std::vector<Normalizer::Storage>;

  // Runs all but the inner steps.
  void split(Passage passage, bool parse_special, Scratch& scratch, TextSink& sink) const;

  // The inner steps start at the first rewrite that follows a split. The encoder caches a piece
  // before them, so they run only on pieces that it has not seen.
  std::span<const Step> inner_steps() const { return std::span(steps).subspan(inner_); }
  void split_inner(std::string_view piece, Scratch& scratch, PieceSink& sink) const;
  void split_inner(std::string_view piece, PieceSink& sink) const {
    Scratch scratch;
    split_inner(piece, scratch, sink);
  }

  // Whether a prefix depends on a piece's offset. `split` cannot tell those; see offsets.hpp.
  bool needs_offsets() const { return needs_offsets_; }

  // The first offset above 0 at which the two sides, split separately, give the whole's pieces.
  // `data` may be any stretch of a stream: what surrounds it never changes the answer.
  // With `can_continue`, the caller will pass `continues` for the right side.
  std::optional<size_t> find_safe_cut(std::string_view data, bool can_continue = false) const;

 private:
  bool is_safe_cut(Neighbours around) const;

  size_t outer_ = 0, inner_ = 0;  // where the first splits start and end among the steps
  bool needs_offsets_ = false, depends_on_start_ = false;
};

}  // namespace tokenry
