#include "models/bpe/bpe.hpp"

#include <numeric>

#include "models/bpe/pair_split.hpp"

namespace tokenry {
namespace {

constexpr char32_t kFirstPlane = 0x10000;

// Orders floats as `sentencepiece` does, in which -0 is below 0.
std::int32_t ordered_bits(double score) {
  auto bits = std::bit_cast<std::int32_t>(float(score));
  return bits < 0 ? bits ^ INT32_MAX : bits;
}

}  // namespace

std::vector<Merge> merges_of_pairs(const Lexicon& lexicon, std::span<const Pair> pairs) {
  std::vector<Merge> merges;
  std::string joined;
  for (auto [left, right] : pairs) {
    Id token = kNoId;
    if (lexicon.has(left) && lexicon.has(right) && !lexicon.is_word_end(left)) {
      (joined = lexicon.bytes(left)) += lexicon.bytes(right);
      // It usually follows the last merge's token, which saves a lookup.
      token = merges.empty() ? 0 : merges.back().token + 1;
      bool ends_word = lexicon.is_word_end(right);
      if (!lexicon.has(token) || lexicon.bytes(token) != joined ||
          lexicon.is_word_end(token) != ends_word) {
        token = lexicon.find(joined, ends_word);
      }
    }
    if (token == kNoId) {
      throw std::invalid_argument("merge " + std::to_string(merges.size() + 1) +
                                  " joins or makes a token that is missing");
    }
    merges.push_back({left, right, token});
  }
  return merges;
}

RankedMerges merges_by_score(const Lexicon& lexicon, std::span<const double> scores) {
  if (scores.size() != lexicon.size()) throw std::invalid_argument("each token needs one score");
  std::vector<Id> best_first(lexicon.size());
  std::iota(best_first.begin(), best_first.end(), 0);
  std::ranges::stable_sort(best_first, std::greater(),
                           [&](Id id) { return ordered_bits(scores[id]); });

  RankedMerges ranked;
  for (Id token : best_first) {
    std::string_view text = lexicon.bytes(token);
    for (size_t cut = 1; cut < text.size(); ++cut) {
      if (is_continuation(text[cut])) continue;
      std::string_view first = text.substr(0, cut), second = text.substr(cut);
      Id left = lexicon.find(first), right = lexicon.find(second);
      if ((left == kNoId && count_characters(first) > 1) ||
          (right == kNoId && count_characters(second) > 1)) {
        continue;
      }
      if (left == kNoId || right == kNoId) {
        throw Unsupported("the token " + std::to_string(token) +
                          ", whose characters are not all tokens");
      }
      bool is_tied = !ranked.merges.empty() && ordered_bits(scores[ranked.merges.back().token]) ==
                                                   ordered_bits(scores[token]);
      ranked.ranks.push_back(is_tied ? ranked.ranks.back() : Rank(ranked.merges.size()));
      ranked.merges.push_back({left, right, token});
    }
  }
  return ranked;
}

Bpe::Bpe(Alphabet alphabet, Lexicon lexicon, RankedMerges ranked, bool ignore_merges,
         Unknowns unknowns)
    : alphabet_(alphabet),
      lexicon_(std::move(lexicon)),
      ignore_merges_(ignore_merges),
      unknowns_(unknowns),
      merges_(std::move(ranked.merges)),
      rules_(merges_, ranked.ranks) {
  for (int byte = 0; byte < 256; ++byte)
    byte_ids_[byte] = lexicon_.find(std::string(1, char(byte)));
  if (alphabet == Alphabet::characters) character_ids_.resize(kFirstPlane, kNoId);
  for (Id id = 0; id < lexicon_.size(); ++id) {
    std::string_view bytes = lexicon_.bytes(id);
    widths_.push_back(u32(bytes.size()));
    has_word_ends_ |= lexicon_.is_word_end(id);
    if (bytes.empty() || lexicon_.is_word_end(id)) continue;
    auto [code, length] = character_at(bytes, 0);
    if (length == bytes.size() && code < character_ids_.size()) character_ids_[code] = id;
  }
  forget_widths(unknowns_);
  // A merge of a byte's or the unknown token's spelling stands for less text than it spells.
  bool merges_unknowns = std::ranges::any_of(
      merges_, [&](Merge merge) { return !widths_[merge.left] || !widths_[merge.right]; });
  if (merges_unknowns) std::ranges::fill(widths_, 0);
  if (alphabet == Alphabet::bytes && !merges_.empty()) {
    whole_characters_.emplace(lexicon_, merges_, rules_);
  }
}

void Bpe::withhold(std::span<const Id> ids) {
  withheld_.assign(ids.begin(), ids.end());
  std::vector<bool> is_withheld(size());
  for (Id id : ids) {
    if (id >= size()) break;
    is_withheld[id] = true;
    lexicon_.hide(id);
  }
  for (auto [left, right, token] : merges_) {
    if (!is_withheld[token]) continue;
    rules_.remove(left, right);
    whole_characters_.reset();
  }
}

Id Bpe::byte_id(u8 byte) const {
  if (byte_ids_[byte] == kNoId) [[unlikely]]
    throw MissingByte(byte);
  return byte_ids_[byte];
}

// Calls `visit(id, width)` for each symbol. As in `tokenizers`, an unknown token is held back until
// a known character or the end, so that the next unknown character can join it.
void Bpe::for_each_character(std::string_view piece, bool ends_word, auto&& visit) const {
  size_t unknown_width = 0;
  auto visit_unknown = [&] {
    if (unknown_width) [[unlikely]]
      visit(unknowns_.id, std::exchange(unknown_width, 0));
  };
  for (size_t at = 0; at < piece.size();) {
    auto [code, length] = character_at(piece, at);
    std::string_view text(&piece[at], length);
    at += length;
    bool is_word_end = ends_word && at == piece.size() && kinds[code] & kWord;
    Id id = code < kFirstPlane && !is_word_end ? character_ids_[code]
                                               : lexicon_.find(text, is_word_end);
    if (id != kNoId) {
      visit_unknown();
      visit(id, length);
    } else if (Id bytes[4]; unknowns_.write_bytes(text, bytes)) {
      for (Id byte : std::span(bytes, length)) visit(byte, 1);
    } else {
      unknowns_.id_for(text);
      if (!unknowns_.fuses) visit_unknown();
      unknown_width += length;
    }
  }
  visit_unknown();
}

Id* Bpe::spell(std::string_view piece, Id* out) const {
  if (alphabet_ == Alphabet::characters) {
    for_each_character(piece, has_word_ends_, [&](Id id, size_t) { *out++ = id; });
  } else if (alphabet_ == Alphabet::words) {
    Id id = lexicon_.find(piece);
    *out++ = id == kNoId ? unknowns_.id_for(piece) : id;
  } else {
    for (u8 byte : piece) *out++ = byte_id(byte);
  }
  return out;
}

// What merging starts from: as `spell`, but with the shortcuts that change no result.
Id* Bpe::first_symbols(std::string_view piece, Id whole_token, Id* out) const {
  if (whole_token != kNoId) {
    *out = whole_token;
    return out + 1;
  }
  if (!whole_characters_) return spell(piece, out);
  for (size_t at = 0; at < piece.size();) {
    if (u8(piece[at]) < 0x80) {
      *out++ = byte_id(piece[at++]);
      continue;
    }
    auto [token, length] = whole_characters_->at(piece, at);
    if (token != kNoId) {
      *out++ = token;
    } else {
      for (u8 byte : std::span(&piece[at], length)) *out++ = byte_id(byte);
    }
    at += length;
  }
  return out;
}

Id* Bpe::encode(std::string_view piece, Id* out) const {
  return out + merge(rules_, {out, first_symbols(piece, whole(piece), out)});
}

void Bpe::encode_all(std::span<const std::string_view> pieces, Buffer<Id>& ids,
                     size_t* ends) const {
  auto is_long = [](std::string_view piece) { return piece.size() > Lane::kCapacity; };
  if (std::ranges::any_of(pieces, is_long)) return Model::encode_all(pieces, ids, ends);
  Lane lanes[kLanes];
  Id whole_tokens[kLanes];
  std::ranges::fill(whole_tokens, kNoId);
  while (size_t count = std::min(kLanes, pieces.size())) {
    if (ignore_merges_) lexicon_.find_all(pieces.first(count), whole_tokens);
    for (size_t i = 0; i < count; ++i) {
      lanes[i].end_at(first_symbols(pieces[i], whole_tokens[i], lanes[i].symbols()));
    }
    merge_lanes(rules_, {lanes, count});
    for (Lane& lane : std::span(lanes, count)) {
      ids.end_at(lane.write_tokens(ids.room(Lane::kCapacity)));
      *ends++ = ids.size();
    }
    pieces = pieces.subspan(count);
  }
}

std::vector<PlacedToken> Bpe::place(std::string_view piece) const {
  std::vector<Id> ids(piece.size());
  std::vector<PlacedToken> placed;
  auto add = [&](Id id, size_t width) {
    size_t begin = placed.empty() ? 0 : placed.back().end;
    placed.push_back({id, begin, begin + width});
  };
  if (alphabet_ != Alphabet::characters || whole(piece) != kNoId) {
    ids.resize(encode(piece, ids.data()) - ids.data());
    for (Id id : ids) add(id, ids.size() == 1 ? piece.size() : lexicon_.bytes(id).size());
    return placed;
  }
  std::vector<u32> widths;
  ids.clear();
  for_each_character(piece, has_word_ends_, [&](Id id, size_t width) {
    ids.push_back(id);
    widths.push_back(u32(width));
  });
  merge_in_place(rules_, ids);
  for (size_t i = 0; i < ids.size(); ++i) {
    ids[i] == kNoId ? void(placed.back().end += widths[i]) : add(ids[i], widths[i]);
  }
  return placed;
}

bool Bpe::only_merges_spelled_text() const {
  bool merges_unknowns = std::ranges::count(widths_, 0) == std::ssize(widths_);
  return alphabet_ != Alphabet::words && !ignore_merges_ && !has_word_ends_ && !merges_unknowns;
}

std::shared_ptr<const Bpe> Bpe::with_first_merges(size_t count) const {
  RankedMerges first{{merges_.begin(), merges_.begin() + count}};
  auto model =
      std::make_shared<Bpe>(alphabet_, lexicon_, std::move(first), ignore_merges_, unknowns_);
  model->withhold(withheld_);
  return model;
}

SplitPointer Bpe::own_split() const {
  bool merges_unknowns = std::ranges::count(widths_, 0) == std::ssize(widths_);
  if (alphabet_ != Alphabet::characters || ignore_merges_ || has_word_ends_ || merges_unknowns) {
    return nullptr;
  }
  bool spells_everything = true;
  for (int byte = 0; byte <= 0xF4; ++byte) {
    bool is_needed = byte < 0x80 ? byte_ids_[byte] == kNoId : byte != 0xC0 && byte != 0xC1;
    spells_everything &= !is_needed || unknowns_.byte_ids[byte] != kNoId;
  }
  if (spells_everything) return pair_split(lexicon_, merges_, "");
  // Unknown characters may join across a cut, unless it is before a character that is known.
  return lexicon_.find(kSpaceMark) == kNoId ? nullptr : pair_split(lexicon_, merges_, kSpaceMark);
}

std::vector<Id> Bpe::unreachable_ids() const {
  std::vector<Id> unreachable, symbols;
  for (Id token = 0; token < lexicon_.size(); ++token) {
    std::string_view bytes = lexicon_.bytes(token);
    if (bytes.empty() || ignore_merges_ || alphabet_ == Alphabet::words) continue;
    symbols.clear();
    try {
      if (alphabet_ == Alphabet::characters) {
        for_each_character(bytes, lexicon_.is_word_end(token),
                           [&](Id id, size_t) { symbols.push_back(id); });
      } else {
        for (u8 byte : bytes) symbols.push_back(byte_id(byte));
      }
    } catch (const MissingByte&) {
      symbols.clear();
    }
    if (merge(rules_, symbols) == 1 && symbols[0] == token) continue;
    if (token != unknowns_.id && !std::ranges::count(unknowns_.byte_ids, token))
      unreachable.push_back(token);
  }
  return unreachable;
}

size_t Bpe::memory_bytes() const {
  return lexicon_.memory_bytes() + rules_.memory_bytes() + sizeof(Merge) * merges_.capacity() +
         4 * (size() + character_ids_.size()) +
         (whole_characters_ ? whole_characters_->memory_bytes() : 0);
}

}  // namespace tokenry
