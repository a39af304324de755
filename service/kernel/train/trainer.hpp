// A corpus in training: its distinct pieces end to end in one array of tokens, and an index of
// their pairs. A merge visits only the places where its pair occurs, so all the merges together
// take time in proportion to the array, however long a piece is.
//
// Every merge makes a new token, so all of a pair's positions are known at once, and its count can
// only fall afterwards. So position lists have an exact size, and the heap is corrected lazily.
// Pairs with a count below `floor_` are not indexed. When no indexed pair is left, the floor is
// lowered and the index rebuilt, so the floor affects the time taken and never the result.
#pragma once

#include <optional>
#include <unordered_set>

#include "models/bpe/bpe.hpp"
#include "train/counter.hpp"
#include "train/pair_index.hpp"
#include "train/token_rules.hpp"

namespace tokenry {

// The tokens so far, and which pairs may become the next. Several corpora may share it.
struct GrowingVocabulary {
  Lexicon lexicon;
  std::unordered_set<std::string> reserved;  // such as the added tokens' texts
  TokenRules rules;
  std::string prefix;  // of each token that does not start its piece: WordPiece's ##

  bool allows(Id left, Id right) const;
  Id add(Id left, Id right) { return lexicon.add(joined(left, right), lexicon.is_word_end(right)); }
  std::string joined(Id left, Id right) const {
    return std::string(lexicon.bytes(left)) += lexicon.bytes(right).substr(prefix.size());
  }
};

class Trainer {
 public:
  // Takes the counter's pieces, as `model` encodes them. With `expected_merges` 0 there is no
  // floor, and `replace` may be given any pair; otherwise only what `best` returned.
  Trainer(Counter& counter, const Model& model, const GrowingVocabulary& vocabulary, u64 min_count,
          size_t expected_merges);

  // The most frequent allowed pair; of equals, the one with the smaller bytes.
  std::optional<Pair> best();

  // Returns the pair's count, overlaps included, and the number of replacements.
  std::pair<u64, u64> replace(Id left, Id right, Id token);

  u64 byte_count() const { return byte_count_; }
  u64 token_count() const { return token_count_; }
  std::vector<u64> frequencies() const;

 private:
  struct Run {  // pieces of one count lie together, so a position gives its count
    size_t begin, end;
    u64 weight;
  };
  struct Candidate {
    u64 count;
    Id left, right;
  };
  struct Sighting {  // a token next to a replacement
    Id neighbour;
    u32 position;  // of the new pair
    u64 weight;
  };
  struct Tally {
    u64 count;
    u32 size;
    u32* next;
  };

  void lay_out(const PieceCounts& counts, const Model& model, size_t budget);
  void for_each_token(auto&& visit) const;
  void build_index();
  void update_pairs(std::span<const Sighting> sightings, auto&& old_pair, auto&& new_pair);
  bool is_worse(const Candidate& a, const Candidate& b) const;
  void offer(Candidate candidate);

  const GrowingVocabulary& vocabulary_;
  // A token fills as many slots as it took to spell, with its id in the first and the last, so that
  // both neighbours are one step away. kNoId lies between pieces.
  Pages<Id> slots_;
  std::vector<u32> widths_;  // by id
  std::vector<Run> runs_;
  u64 byte_count_ = 0, token_count_ = 0;

  u64 min_count_, floor_ = 1;
  bool is_indexed_ = false;
  PairIndex pairs_;
  std::vector<Candidate> heap_;

  std::vector<Sighting> before_, after_;
  std::vector<Tally> tallies_;  // by id; all zero between merges
  std::vector<Id> neighbours_;
};

}  // namespace tokenry
