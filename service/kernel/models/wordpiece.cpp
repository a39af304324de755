// WordPiece takes the longest token that fits, again and again. If none fits, the whole piece is
// unknown.
#include "base/trie.hpp"
#include "models/model.hpp"

namespace tokenry {
namespace {

// On average over a piece. No piece needs more unless a token is longer than this.
constexpr size_t kMostReadsPerByte = 256;

// A token that continues a word is stored under both roots.
size_t characters_to_hold(const TokenList& tokens, std::string_view prefix) {
  size_t characters = tokens.characters();
  for (Id id = 0; id < tokens.size(); ++id) {
    characters += tokens[id].starts_with(prefix) ? count_characters(tokens[id]) : 0;
  }
  return characters;
}

class WordPiece final : public Model {
 public:
  WordPiece(const TokenList& tokens, Id unknown, std::string_view prefix, size_t most_characters)
      : trie_(characters_to_hold(tokens, prefix)),
        unknown_(unknown),
        most_characters_(most_characters) {
    for (Id id = 0; id < tokens.size(); ++id) {
      std::string_view token = tokens[id];
      trie_.add(trie_.root(kFirst), token, id);
      bool continues = token.starts_with(prefix);
      if (continues) trie_.add(trie_.root(kLater), token.substr(prefix.size()), id);
      // A piece may itself start with the prefix, so such a token has two widths.
      widths_.push_back(continues && !prefix.empty() ? 0 : u32(token.size()));
      longest_ = std::max(longest_, count_characters(token));
    }
    forget_widths({unknown});
  }

  Id* encode(std::string_view piece, Id* out) const override {
    Id* end = out;
    if (cover(piece, [&](Id id, size_t, size_t) { *end++ = id; })) return end;
    *out = unknown_;
    return out + 1;
  }

  void encode_all(std::span<const std::string_view> pieces, Buffer<Id>& ids,
                  size_t* ends) const override {
    for (std::string_view piece : pieces) prefetch_nodes(piece);
    Model::encode_all(pieces, ids, ends);
  }

  std::vector<PlacedToken> place(std::string_view piece) const override {
    std::vector<PlacedToken> placed;
    auto add = [&](Id id, size_t begin, size_t end) { placed.push_back({id, begin, end}); };
    if (!cover(piece, add)) return {{unknown_, 0, piece.size()}};
    return placed;
  }

  void withhold(std::span<const Id> ids) override { trie_.remove(ids); }
  size_t lookahead() const override { return std::min(longest_, most_characters_); }
  size_t memory_bytes() const override { return trie_.memory_bytes() + 4 * size(); }

 private:
  static constexpr u32 kFirst = 0, kLater = 1;

  // Most later tokens are short, so their searches end within two characters.
  void prefetch_nodes(std::string_view piece) const {
    u64 first = trie_.root(kFirst).hash, one = trie_.root(kLater).hash;
    for (size_t at = 0, depth = 0; at < piece.size(); ++depth) {
      auto [code, length] = character_at(piece, at);
      if (depth < 6) trie_.prefetch(first = Trie::extend(first, code));
      trie_.prefetch(Trie::extend(one, code));
      one = Trie::extend(trie_.root(kLater).hash, code);
      at += length;
    }
  }

  bool cover(std::string_view piece, auto&& visit) const {
    if (piece.size() > most_characters_ && count_characters(piece) > most_characters_) return false;
    for (size_t at = 0, bytes_read = 0; at < piece.size();) {
      Trie::Match match = trie_.longest_prefix(trie_.root(at ? kLater : kFirst), piece.substr(at));
      if (!match.length) return false;
      if ((bytes_read += match.bytes_read) > kMostReadsPerByte * piece.size()) throw SearchTooLong();
      visit(match.id, at, at + match.length);
      at += match.length;
    }
    return true;
  }

  Trie trie_;
  Id unknown_;
  size_t most_characters_;
  size_t longest_ = 0;  // in characters
};

}  // namespace

std::shared_ptr<Model> wordpiece_model(const TokenList& tokens, Id unknown, std::string_view prefix,
                                       size_t most_characters) {
  return std::make_shared<WordPiece>(tokens, unknown, prefix, most_characters);
}

}  // namespace tokenry
