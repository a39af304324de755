// Unigram finds the tokens whose scores have the highest sum, by the Viterbi algorithm. Sums are
// rounded as they grow, so a piece is always searched whole: cutting it could change a tie.
#include <cmath>

#include "models/model.hpp"
#include "models/unigram/lattice.hpp"

namespace tokenry {
namespace {

constexpr int kUnknownPenalty = 10;
constexpr float kLargestSum = 100'000;  // `sentencepiece` starts again from 0 beyond this
constexpr size_t kBlockBytes = 1024;    // also the longest token

template <class Score>
class Unigram final : public Model {
 public:
  Unigram(const TokenList& tokens, const std::vector<bool>& is_usable, Unknowns unknowns,
          Score lowest)
      : trie_(tokens.characters()),
        scores_(tokens.scores.begin(), tokens.scores.end()),
        unknowns_(unknowns),
        unknown_score_(lowest - kUnknownPenalty) {
    if (scores_.size() != tokens.size() || is_usable.size() != tokens.size()) {
      throw std::invalid_argument("each token needs one score");
    }
    auto is_moderate = [](Score score) { return std::abs(score) < 1e30; };
    if (!std::ranges::all_of(scores_, is_moderate) || !is_moderate(lowest)) {
      throw Unsupported("a score that is huge or not a number");
    }
    for (Id id = 0; id < tokens.size(); ++id) {
      if (is_usable[id]) trie_.add(trie_.root(), tokens[id], id);
      widths_.push_back(u32(tokens[id].size()));
      longest_ = std::max(longest_, tokens[id].size());
      most_characters_ = std::max(most_characters_, count_characters(tokens[id]));
    }
    if (longest_ > kBlockBytes) throw Unsupported("a Unigram token of more than 1,024 bytes");
    forget_widths(unknowns);
  }

  Id* encode(std::string_view piece, Id* out) const override {
    tokenize(piece, [&](Id id, size_t, size_t) { *out++ = id; });
    return out;
  }

  void encode_all(std::span<const std::string_view> pieces, Buffer<Id>& ids,
                  size_t* ends) const override {
    thread_local Lattice lattice;  // growing a new one would cost a tenth of the search
    lattice.clear();
    for (std::string_view piece : pieces) lattice.add(piece, piece.size());
    find_edges(lattice);
    Buffer<Best> path;
    for (size_t i = 0; i < pieces.size(); ++i) {
      Id* out = ids.room(pieces[i].size());
      auto search = [&](auto&& visit) {
        start_path(path, 0);
        extend(path, 0, pieces[i], lattice.edges(i));
        settle(path, 0, pieces[i].size(), visit);
      };
      join_unknowns(pieces[i], search, [&](Id id, size_t, size_t) { *out++ = id; });
      ids.end_at(out);
      ends[i] = ids.size();
    }
  }

  std::vector<PlacedToken> place(std::string_view piece) const override {
    std::vector<PlacedToken> placed;
    tokenize(piece, [&](Id id, size_t begin, size_t end) { placed.push_back({id, begin, end}); });
    return placed;
  }

  void withhold(std::span<const Id> ids) override { trie_.remove(ids); }
  size_t lookahead() const override { return most_characters_; }
  size_t memory_bytes() const override { return trie_.memory_bytes() + 12 * size(); }

 private:
  static constexpr bool kIsSentencePiece = std::is_same_v<Score, float>;

  // The best way found so far to reach a position: its sum, and its last token.
  struct Best {
    Score sum = -INFINITY;
    u64 token = 0;  // its length above its id, so that both are chosen with no branch

    size_t length() const { return token >> 32; }
  };

  void tokenize(std::string_view piece, auto&& visit) const {
    join_unknowns(piece, [&](auto&& found) { search_in_blocks(piece, found); }, visit);
  }

  // Joins neighbouring unknown characters, and spells them in bytes if it can.
  void join_unknowns(std::string_view piece, auto&& search, auto&& visit) const {
    size_t known_end = 0;
    auto visit_unknown = [&](size_t end) {
      std::string_view text = piece.substr(known_end, end - known_end);
      Trie::Match whole =
          kIsSentencePiece ? Trie::Match{} : trie_.longest_prefix(trie_.root(), text);
      if (whole.length == text.size()) return visit(whole.id, known_end, end);
      auto has_token = [&](u8 byte) { return unknowns_.byte_ids[byte] != kNoId; };
      if (!std::ranges::all_of(text, has_token))
        return visit(unknowns_.id_for(text), known_end, end);
      for (size_t at = known_end; at < end; ++at) {
        visit(unknowns_.byte_ids[u8(piece[at])], kIsSentencePiece ? at : known_end,
              kIsSentencePiece ? at + 1 : end);
      }
    };
    search([&](Id id, size_t begin, size_t end) {
      if (id == unknowns_.id || id == kNoId) return;
      if (begin > known_end) visit_unknown(begin);
      visit(id, begin, known_end = end);
    });
    if (known_end < piece.size()) visit_unknown(piece.size());
  }

  // `path[i]` is for the position `base + i`. Where no token spans a position, everything before it
  // is settled and passed on, so memory does not grow with the piece.
  void search_in_blocks(std::string_view piece, auto&& visit) const {
    Lattice lattice;
    Buffer<Best> path;
    start_path(path, 0);
    size_t base = 0;
    for (size_t at = 0, next; at < piece.size(); at = next) {
      std::string_view text = piece.substr(at, kBlockBytes + longest_ + 4);
      lattice.clear();
      next = at + lattice.add(text, std::min(kBlockBytes, text.size()));
      find_edges(lattice);
      std::span<const Lattice::Edge> edges = lattice.all_edges();
      size_t reach = base + path.size() - 1, first = 0;
      for (; first < edges.size() && at + edges[first].begin < reach; ++first) {
        reach = std::max(reach, at + edges[first].end);
      }
      extend(path, at - base, text, edges.first(first));
      if (first == edges.size()) continue;
      settle(path, std::exchange(base, reach), reach, visit);
      extend(path, at - base, text, edges.subspan(first));
    }
    settle(path, base, piece.size(), visit);
  }

  void find_edges(Lattice& lattice) const {
    lattice.find(trie_);
    for (const Lattice::Edge& edge : lattice.all_edges()) {
      prefetch(&scores_[edge.id == kNoId ? 0 : edge.id]);
    }
  }

  static void start_path(Buffer<Best>& path, Score sum) {
    path.clear();
    path.push({sum});
  }

  // Offers each edge. The text's byte i is `path[shift + i]`, and `path` ends where tokens reach.
  void extend(Buffer<Best>& buffer, size_t shift, std::string_view text,
              std::span<const Lattice::Edge> edges) const {
    size_t reach = buffer.size() - 1, added = shift + text.size() - reach;
    std::fill_n(buffer.room(added), added, Best{});
    Best* path = buffer.items().data();
    for (auto [begin, end, id] : edges) {
      Best &from = path[shift + begin], &to = path[shift + end];
      if (Score sum = from.sum; kIsSentencePiece && std::abs(sum) > kLargestSum) {
        for (Best& best : std::span(&from, path + reach + 1)) best.sum -= sum;
      }
      Score sum = from.sum + (id == kNoId ? unknown_score_ : scores_[id]);
      u64 if_better = -u64(sum > to.sum);
      to = {std::max(to.sum, sum),
            to.token ^ ((to.token ^ (u64(end - begin) << 32 | id)) & if_better)};
      reach = std::max(reach, shift + end);
      // `tokenizers` refuses here, even with byte fallback.
      if (!kIsSentencePiece && id == kNoId && if_better) unknowns_.id_for(text.substr(begin));
    }
    buffer.end_at(path + reach + 1);
  }

  // Passes on the tokens from `base` to `end`, and leaves the path starting at `end`.
  static void settle(Buffer<Best>& buffer, size_t base, size_t end, auto&& visit) {
    std::span<Best> path = buffer.items();
    size_t size = end - base;
    // Each token is stored at its end. Move it to its start, so that they can be read in order.
    Best last = path[size], token = last;
    for (size_t at = size; at;) std::swap(token, path[at -= token.length()]);
    for (size_t at = 0; at < size; at += path[at].length()) {
      visit(Id(path[at].token), base + at, base + at + path[at].length());
    }
    start_path(buffer, last.sum);
  }

  Trie trie_;
  std::vector<Score> scores_;
  Unknowns unknowns_;
  Score unknown_score_;
  size_t longest_ = 4;  // in bytes: the longest token or character
  size_t most_characters_ = 1;  // of a token
};

}  // namespace

std::shared_ptr<Model> unigram_model(const TokenList& tokens, const std::vector<bool>& is_usable,
                                     Unknowns unknowns, double lowest_score, Library library) {
  if (library == Library::sentencepiece) {
    return std::make_shared<Unigram<float>>(tokens, is_usable, unknowns, float(lowest_score));
  }
  return std::make_shared<Unigram<double>>(tokens, is_usable, unknowns, lowest_score);
}

}  // namespace tokenry
