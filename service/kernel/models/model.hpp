// A model turns one piece into ids.
#pragma once

#include <array>
#include <vector>

#include "base/token_list.hpp"
#include "text/split/step.hpp"

namespace tokenry {

// What a model does with text that it has no token for.
struct Unknowns {
  Id id = kNoId;                            // without one, such text is refused with MissingByte
  bool fuses = false;                       // neighbouring unknown characters make one token
  std::array<Id, 256> byte_ids = no_ids();  // tokens such as <0x0A>, which are tried first

  // Writes the text's bytes as tokens. Returns null if one of them has none.
  Id* write_bytes(std::string_view text, Id* out) const {
    for (u8 byte : text) {
      if ((*out++ = byte_ids[byte]) == kNoId) return nullptr;
    }
    return out;
  }
  Id id_for(std::string_view text) const {
    if (id == kNoId) throw MissingByte(u8(text[0]));
    return id;
  }

  static constexpr std::array<Id, 256> no_ids() {
    std::array<Id, 256> ids;
    ids.fill(kNoId);
    return ids;
  }
};

// A token, and the bytes of its piece that it stands for.
struct PlacedToken {
  Id id;
  size_t begin, end;
};

class Model {
 public:
  virtual ~Model() = default;

  // Writes at most an id for each byte of the piece, and returns the end of what it wrote.
  virtual Id* encode(std::string_view piece, Id* out) const = 0;
  // Adds the ids of several short pieces, and notes the size of `ids` after each. A model may work
  // on them side by side, so that their waits for memory overlap.
  virtual void encode_all(std::span<const std::string_view> pieces, Buffer<Id>& ids,
                          size_t* ends) const {
    for (std::string_view piece : pieces) {
      ids.end_at(encode(piece, ids.room(piece.size())));
      *ends++ = ids.size();
    }
  }
  virtual std::vector<PlacedToken> place(std::string_view piece) const = 0;

  // Makes the model spell these tokens' texts with other tokens. The ids must be sorted, and no
  // encoder may have the model yet. The unknown token still stands for what has no token.
  virtual void withhold(std::span<const Id> ids) = 0;

  // The most characters that a search reads from each position of a piece. BPE does not search.
  virtual size_t lookahead() const { return 0; }

  // How many bytes of a piece the token stands for. It is 0 where only `place` can tell.
  u32 width(Id id) const { return widths_[id]; }
  size_t size() const { return widths_.size(); }

  // A further split that changes no id, for vocabularies that do not split text themselves.
  virtual SplitPointer own_split() const { return nullptr; }
  virtual size_t memory_bytes() const = 0;

 protected:
  void forget_widths(const Unknowns& unknowns) {
    for (Id id : unknowns.byte_ids) {
      if (id != kNoId) widths_.at(id) = 0;
    }
    if (unknowns.id == kNoId) return;
    if (unknowns.id >= size()) throw std::invalid_argument("the unknown token is missing");
    widths_[unknowns.id] = 0;
  }

  std::vector<u32> widths_;
};

// wordpiece.cpp
std::shared_ptr<Model> wordpiece_model(const TokenList& tokens, Id unknown, std::string_view prefix,
                                       size_t most_characters);

// unigram/unigram.cpp. The two libraries add scores up in different precisions, which decides some
// ties.
enum class Library { tokenizers, sentencepiece };
// Tokens with an empty spelling are never produced. Nor are those for which `is_usable` is false.
std::shared_ptr<Model> unigram_model(const TokenList& tokens, const std::vector<bool>& is_usable,
                                     Unknowns unknowns, double lowest_score, Library library);

}  // namespace tokenry
