// Turns UTF-8 text into ids: a splitter, a model, and a cache of what the model made of each piece.
#pragma once

#include "encode/lookups.hpp"
#include "models/bpe/bpe.hpp"

namespace tokenry {

class WordsFirst;

class Encoder {
 public:
  // With `adds_own_split`, the model's own split follows the splitter's steps.
  Encoder(const Splitter& splitter, std::shared_ptr<const Model> model, bool adds_own_split);

  const std::shared_ptr<const Model> model;
  const Splitter splitter;

  size_t memory_bytes() const;

 private:
  friend class Lookups;
  friend class Encoding;

  std::shared_ptr<const WordsFirst> words_first_;  // for a vocabulary with superwords
  PieceCache cache_;
};

// One thread's work on any number of texts. Their pieces are looked up together, so that many
// short texts cost little more than one long one. The output is complete only after `finish`.
class Encoding {
 public:
  // It adds to `ids`, and `end_text` adds their number to `text_ends`.
  Encoding(const Encoder& encoder, bool parse_special, Buffer<Id>& ids, Buffer<size_t>& text_ends);

  void add_text(Passage passage);
  void add_token(Id id) { lookups_.take_token(id); }
  void end_text() { lookups_.take_end(); }
  void finish() { lookups_.flush(); }

 private:
  const Encoder& encoder_;
  bool parse_special_;
  Buffer<Id>& ids_;
  Splitter::Scratch scratch_;
  Lookups lookups_;
};

}  // namespace tokenry
