// Fits a Unigram model (Kudo, "Subword Regularization", 2018) to counted pieces. It starts from
// more tokens than are wanted, and in turn estimates their scores and prunes the least useful.
//
// All arithmetic is on whole numbers, logarithms included, so no thread count, processor or maths
// library changes the result. For that, only each piece's best spelling is counted (Viterbi EM).
#pragma once

#include "base/lexicon.hpp"
#include "models/unigram/lattice.hpp"
#include "train/piece_list.hpp"

namespace tokenry {

class UnigramTrainer {
 public:
  // The first `required` tokens are never pruned, and the first of those keep `fixed_scores`.
  // `frequencies` gives the first estimate. One occurrence counts `unit`.
  UnigramTrainer(const PieceList& pieces, Lexicon tokens, size_t required,
                 const std::vector<double>& fixed_scores, std::vector<u64> frequencies, u64 unit);

  // Spells the corpus with the present scores, and scores each token by how often it was used.
  void estimate();

  // Keeps the `size` tokens without which the corpus's likelihood would fall the most.
  void prune(size_t size);

  // The tokens that are left: their ids among those given, in order, and their scores.
  const std::vector<Id>& ids() const { return ids_; }
  std::vector<double> scores() const;

 private:
  // A cost is a score, negated, in steps of 1/128. Sums of such scores are exact in a float up to
  // 2^17, and `sentencepiece` starts again from 0 before that. So it breaks ties as `tokenizers`
  // does, which adds in doubles.
  using Cost = std::int32_t;
  static constexpr Cost kStepsPerNat = 128;

  struct Step {  // the cheapest way to reach a byte of a text, and its last edge
    Cost cost;
    u32 edge;
  };
  struct alignas(64) Search {
    Lattice lattice;
    Buffer<Step> path;
  };

  void update_costs();
  void index_tokens();
  void find_edges(std::span<const std::string_view> texts, Lattice& lattice) const;
  std::span<const Step> best_path(std::span<const Lattice::Edge> edges, size_t size, Id without,
                                  Buffer<Step>& path) const;
  void count_tokens(std::span<const std::string_view> texts, const u64* counts, u64* sums,
                    Search& search) const;
  std::vector<Cost> replacement_costs();

  const PieceList& pieces_;
  Lexicon tokens_;
  size_t required_, fixed_;
  u64 unit_;

  // Each is by a token's place among those that are left, which is also its id in the trie.
  std::vector<Id> ids_;
  std::vector<u64> frequencies_;
  std::vector<Cost> costs_;

  Trie trie_{0};
  std::vector<Search> searches_;  // by thread
};

}  // namespace tokenry
