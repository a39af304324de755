#include "encode/offsets.hpp"

#include <deque>

#include "base/allowance.hpp"

namespace tokenry {
namespace {

// The text after one step, with the way back to the text before it. Lookups are mostly in order,
// so each layer remembers where the last one was.
class Layer {
 public:
  explicit Layer(std::string_view sent) : text_(sent) {}

  Layer(Layer& parent, std::string_view part, const NormalizerStep& step, bool continues)
      : parent_(&parent), offset_(part.data() - parent.text_.data()) {
    Rewriter out(part, continues, storage_, &changes_);
    if (!part.empty()) step.apply(out);
    text_ = out.finish();
  }

  std::string_view text() const { return text_; }

  // The code points as sent that a range of this layer's text came from. A range that holds part of
  // a character, or part of a change, spans all of it.
  u32 start(const char* begin) { return position(begin - text_.data(), false); }
  u32 end(const char* end) { return position(end - 1 - text_.data(), true); }

 private:
  u32 position(size_t byte, bool is_end) {
    if (parent_) return position_in_parent(byte, is_end);
    if (byte + 1 < cursor_ || byte >= ascii_end_) [[unlikely]]
      count_through(byte);
    return characters_ + (byte + 1 - cursor_) - !is_end;
  }

  u32 position_in_parent(size_t byte, bool is_end) {
    while (cursor_ < changes_.size() && changes_[cursor_].begin <= byte) ++cursor_;
    while (cursor_ && changes_[cursor_ - 1].begin > byte) --cursor_;
    if (cursor_) {
      const Change& change = changes_[cursor_ - 1];
      if (byte >= change.end) {
        byte = change.resume + (byte - change.end);
      } else if (change.origin_begin == change.origin_end) {
        byte = change.origin_begin, is_end = false;
      } else {
        byte = is_end ? change.origin_end - 1 : change.origin_begin;
      }
    }
    return parent_->position(offset_ + byte, is_end);
  }

  // Moves the cursor past a byte, and notes how far ASCII follows, which needs no counting.
  void count_through(size_t byte) {
    constexpr size_t kMostAhead = 512;
    constexpr u64 kHighBits = 0x8080808080808080;
    if (byte >= ascii_end_) {
      characters_ += ascii_end_ - cursor_;
      cursor_ = ascii_end_;
    }
    for (; cursor_ <= byte; ++cursor_) characters_ += !is_continuation(text_[cursor_]);
    for (; cursor_ > byte + 1; --cursor_) characters_ -= !is_continuation(text_[cursor_ - 1]);
    const size_t limit = std::min(cursor_ + kMostAhead, text_.size());
    ascii_end_ = cursor_;
    while (ascii_end_ + 8 <= limit && !(load<u64>(&text_[ascii_end_]) & kHighBits)) ascii_end_ += 8;
  }

  Layer* parent_ = nullptr;
  size_t offset_ = 0;
  std::string_view text_;
  Buffer<char> storage_;
  std::vector<Change> changes_;
  size_t cursor_ = 0;  // changes passed, or in the text as sent, bytes counted
  size_t ascii_end_ = 0;
  u32 characters_ = 0;
};

// Runs a splitter, and passes each piece and added token on with the layer that it lies in.
class Walk : PieceSink {
 public:
  Walk(const Splitter& splitter, std::string_view text) : splitter_(splitter), sent_(text) {}

  void run(bool parse_special, LiteralRanges literal = {}) {
    auto is_literal_in = [literal](Layer& layer) {
      return [literal, &layer](std::string_view part) {
        if (literal.empty()) return false;
        u32 start = layer.start(part.data()), end = layer.end(part.data() + part.size());
        auto range = std::ranges::upper_bound(literal, start, {}, &std::pair<u32, u32>::second);
        return range != literal.end() && range->first < end;
      };
    };
    auto on_raw_text = [&](std::string_view raw) {
      normalize(splitter_.normalizer, sent_, raw, false, [&](Layer& layer, std::string_view text) {
        splitter_.added_after.cut(
            text, parse_special,
            [&](std::string_view part) { run_steps(splitter_.steps, layer, part); },
            [&](const AddedToken& token, std::string_view part) { on_token(layer, token, part); },
            is_literal_in(layer));
      });
    };
    splitter_.added.cut(
        sent_.text(), parse_special, on_raw_text,
        [&](const AddedToken& token, std::string_view part) { on_token(sent_, token, part); },
        is_literal_in(sent_));
  }

 protected:
  virtual void on_pieces(Layer& layer, Pieces pieces) = 0;
  virtual void on_token(Layer& layer, const AddedToken& token, std::string_view part) = 0;

 private:
  void take(Pieces pieces) override { on_pieces(*innermost_, pieces); }

  void normalize(const Normalizer& normalizer, Layer& parent, std::string_view text, bool continues,
                 auto&& next) {
    Layer* layer = &parent;
    for (const StepPointer& step : normalizer.steps()) {
      layer = &layers_.emplace_back(*layer, text, *step, continues);
      text = layer->text();
    }
    next(*layer, text);
    for (size_t i = 0; i < normalizer.steps().size(); ++i) layers_.pop_back();
  }

  void run_steps(std::span<const Step> steps, Layer& layer, std::string_view text) {
    if (text.empty()) return;
    innermost_ = &layer;
    if (steps.empty()) return take_one(text);
    std::span<const Step> rest = steps.subspan(1);
    if (const Rewrite* rewrite = std::get_if<Rewrite>(&steps[0])) {
      bool skips_prefix = rewrite->prefixes_only_start && layer.start(text.data());
      return normalize(rewrite->normalizer, layer, text, skips_prefix,
                       [&](Layer& inner, std::string_view part) { run_steps(rest, inner, part); });
    }
    EachPiece further([&](std::string_view piece) { run_steps(rest, layer, piece); });
    std::get<SplitPointer>(steps[0])->split(
        text, rest.empty() ? static_cast<PieceSink&>(*this) : further);
  }

  const Splitter& splitter_;
  Layer sent_;
  std::deque<Layer> layers_;
  Layer* innermost_ = nullptr;
};

class SpanWalk final : public Walk {
 public:
  SpanWalk(const Encoder& encoder, std::string_view text)
      : Walk(encoder.splitter, text),
        encoder_(encoder),
        lookups_(encoder, ids_, piece_ends_, Lookups::Ends::after_each_piece) {}

  Spans spans;

 private:
  void add(Layer& layer, Id id, const char* begin, const char* end) {
    spans.ids.push(id);
    spans.starts.push(layer.start(begin));
    spans.ends.push(layer.end(end));
  }

  void on_token(Layer& layer, const AddedToken& token, std::string_view part) override {
    add(layer, token.id, part.data(), part.data() + part.size());
  }

  void on_pieces(Layer& layer, Pieces pieces) override {
    // With inner steps, the cache holds the pieces from before them.
    if (!encoder_.splitter.inner_steps().empty()) {
      for (size_t i = 0; i < pieces.count; ++i) place(layer, pieces[i]);
      return;
    }
    lookups_.readable_end = layer.text().data() + layer.text().size();
    lookups_.take(pieces);
    lookups_.flush();
    for (size_t i = 0, done = 0; i < pieces.count; done = piece_ends_.items()[i++]) {
      place(layer, pieces[i], ids_.items().subspan(done, piece_ends_.items()[i] - done));
    }
    ids_.clear();
    piece_ends_.clear();
  }

  void place(Layer& layer, std::string_view piece, std::span<const Id> ids) {
    const Model& model = *encoder_.model;
    const char* at = piece.data();
    if (ids.size() == 1) return add(layer, ids[0], at, at + piece.size());
    if (!std::ranges::all_of(ids, [&](Id id) { return model.width(id); }))
      return place(layer, piece);
    for (Id id : ids) {
      add(layer, id, at, at + model.width(id));
      at += model.width(id);
    }
  }

  void place(Layer& layer, std::string_view piece) {
    spend_work(piece.size() * kWorkPerUnseenByte);
    for (auto [id, begin, end] : encoder_.model->place(piece)) {
      add(layer, id, piece.data() + begin, piece.data() + end);
    }
  }

  const Encoder& encoder_;
  Buffer<Id> ids_;
  Buffer<size_t> piece_ends_;
  Lookups lookups_;
};

class PieceWalk final : public Walk {
 public:
  using Walk::Walk;

  std::vector<LocatedPiece> pieces;

 private:
  void add(Layer& layer, std::string_view text, std::string_view part, std::optional<Id> added) {
    u32 start = layer.start(part.data());
    pieces.push_back({std::string(text), start, layer.end(part.data() + part.size()), added});
  }
  void on_token(Layer& layer, const AddedToken& token, std::string_view part) override {
    add(layer, token.text, part, token.id);
  }
  void on_pieces(Layer& layer, Pieces found) override {
    for (size_t i = 0; i < found.count; ++i) add(layer, found[i], found[i], {});
  }
};

template <class Unit>
void count_units(const Text& text, std::span<const u32> offsets, bool to_utf16, u32* out) {
  const Unit* codes = static_cast<const Unit*>(text.units);
  auto units_of = [to_utf16](char32_t code) {
    return 1 + (code > 0xFFFF) + (to_utf16 ? 0 : (code > 0x7F) + (code > 0x7FF));
  };
  u32 passed = 0, units = 0;
  for (u32 offset : offsets) {
    if (offset > text.length) throw std::out_of_range("an offset is past the end of its text");
    while (passed < offset) units += units_of(codes[passed++]);
    while (passed > offset) units -= units_of(codes[--passed]);
    *out++ = units;
  }
}

}  // namespace

Buffer<u32> in_units(const Text& text, std::span<const u32> offsets, bool to_utf16) {
  auto count = text.width == 1   ? count_units<u8>
               : text.width == 2 ? count_units<u16>
                                 : count_units<u32>;
  Buffer<u32> converted;
  u32* out = converted.room(offsets.size());
  count(text, offsets, to_utf16, out);
  converted.end_at(out + offsets.size());
  return converted;
}

Spans encode_spans(const Encoder& encoder, std::string_view text, bool parse_special,
                   LiteralRanges literal) {
  SpanWalk walk(encoder, text);
  walk.run(parse_special, literal);
  return std::move(walk.spans);
}

std::vector<LocatedPiece> locate_pieces(const Splitter& splitter, std::string_view text,
                                        bool parse_special) {
  PieceWalk walk(splitter, text);
  walk.run(parse_special);
  return std::move(walk.pieces);
}

}  // namespace tokenry
