// A corpus in training: its distinct pieces end to end in one array of tokens, and an index of
// their pairs. A merge visits only the places where its pair occurs, so all the merges together
// take time in proportion to the array, however long a piece is.
//
// Every merge makes a new token, so all of a pair's positions are known at once, and its count can
// only fall afterwards. So position lists have an exact size, and the heap is corrected lazily.
// Pairs with a count below `floor_` are not indexed. When no indexed pair is left, the floor is
// lowered and the index rebuilt, so the floor affects the time taken and never the result.
//
// The array has a section for each thread, to lay out and to index. Threads also share a merge with
// very many positions. No result depends on the order of the pieces, or so on the threads.
#pragma once

#include <optional>
#include <unordered_set>

#include "models/bpe/bpe.hpp"
#include "train/counter.hpp"
#include "train/neighbour_counts.hpp"
#include "train/pair_index.hpp"
#include "train/piece_array.hpp"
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
  ~Trainer() { pairs_.drop_all(); }

  // The most frequent allowed pair; of equals, the one with the smaller bytes.
  std::optional<Pair> best();

  // Returns the pair's count, overlaps included, and the number of replacements.
  std::pair<u64, u64> replace(Id left, Id right, Id token);

  u64 byte_count() const { return pieces_.byte_count(); }
  u64 token_count() const { return token_count_; }
  std::vector<u64> frequencies() const;

 private:
  struct Candidate {
    u64 count;
    Id left, right;
  };
  struct alignas(64) Share {  // what one thread found in its share of a merge
    NeighbourCounts before, after;
    u64 replacements;
  };

  void for_each_token(size_t section, auto&& visit) const;
  void build_index();
  void start_lists(std::span<PairIndex> by_thread);
  std::vector<std::span<const u32>> divide(std::span<const u32> positions) const;
  void replace_at(std::span<const u32> positions, Id left, Id right, Id token, Share& share);
  void update_pairs(NeighbourCounts& neighbours, auto&& old_pair, auto&& new_pair);
  bool is_worse(const Candidate& a, const Candidate& b) const;
  void offer(Candidate candidate);

  const GrowingVocabulary& vocabulary_;
  PieceArray pieces_;
  std::vector<u32> widths_;  // by id: the slots that the token fills
  u64 token_count_;

  u64 min_count_, floor_ = 1;
  bool is_indexed_ = false;
  PairIndex pairs_;
  std::vector<Candidate> heap_;
  std::vector<Share> shares_;  // one for each thread
};

}  // namespace tokenry
