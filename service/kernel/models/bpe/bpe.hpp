// Byte-pair encoding: spell a piece in the alphabet, then merge. With no merges, the same class is
// a vocabulary of characters or of whole words.
#pragma once

#include <optional>

#include "models/bpe/lanes.hpp"
#include "models/bpe/whole_characters.hpp"
#include "models/model.hpp"

namespace tokenry {

enum class Alphabet { bytes, characters, words };

using Pair = std::pair<Id, Id>;

// Finds the token that each pair makes.
std::vector<Merge> merges_of_pairs(const Lexicon& lexicon, std::span<const Pair> pairs);

struct RankedMerges {
  std::vector<Merge> merges;
  std::vector<Rank> ranks = {};  // rising, and maybe equal; if empty, each merge's index
};

// SentencePiece lists no merges. Any two tokens that join into a third merge, by that one's score.
RankedMerges merges_by_score(const Lexicon& lexicon, std::span<const double> scores);

class Bpe final : public Model {
 public:
  Bpe(Alphabet alphabet, Lexicon lexicon, RankedMerges merges, bool ignore_merges,
      Unknowns unknowns);

  Id* encode(std::string_view piece, Id* out) const override;
  void encode_all(std::span<const std::string_view> pieces, Buffer<Id>& ids,
                  size_t* ends) const override;
  std::vector<PlacedToken> place(std::string_view piece) const override;
  // The tokens must be longer than one letter of the alphabet.
  void withhold(std::span<const Id> ids) override;
  SplitPointer own_split() const override;
  size_t memory_bytes() const override;

  // Like `encode`, but gives the ids before any merge.
  Id* spell(std::string_view piece, Id* out) const;

  // The piece's own token, if it is taken whole whatever the merges would make of it; else kNoId.
  Id whole(std::string_view piece) const { return ignore_merges_ ? lexicon_.find(piece) : kNoId; }

  // Tokens that merging their own bytes does not give. No longer text gives them either.
  std::vector<Id> unreachable_ids() const;

  // Whether each piece is only spelled and merged, with no rule for whole pieces or word ends.
  bool only_merges_spelled_text() const;
  std::shared_ptr<const Bpe> with_first_merges(size_t count) const;

  Alphabet alphabet() const { return alphabet_; }
  const Lexicon& lexicon() const { return lexicon_; }
  const MergeRules& rules() const { return rules_; }
  std::span<const Merge> merges() const { return merges_; }

  // A rank is the index of the first merge that has it.
  size_t index_of(MergeStep step) const {
    return std::find(merges_.begin() + step.rank, merges_.end(), step.merge) - merges_.begin();
  }

 private:
  Id byte_id(u8 byte) const;
  Id* first_symbols(std::string_view piece, Id whole_token, Id* out) const;
  void for_each_character(std::string_view piece, bool ends_word, auto&& visit) const;

  Alphabet alphabet_;
  Lexicon lexicon_;
  bool ignore_merges_, has_word_ends_ = false;
  Unknowns unknowns_;
  std::vector<Merge> merges_;
  std::vector<Id> withheld_;
  MergeRules rules_;
  std::array<Id, 256> byte_ids_;
  std::vector<Id> character_ids_;  // by code point, for the first plane
  std::optional<WholeCharacters> whole_characters_;
};

}  // namespace tokenry
