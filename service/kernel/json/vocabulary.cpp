#include "json/vocabulary.hpp"

#include <charconv>
#include <concepts>
#include <cstdlib>

#include "base/spelling.hpp"
#include "json/strings.hpp"

namespace tokenry {
namespace {

// Reads JSON with no white space, as tokenry itself writes it.
class Reader {
 public:
  explicit Reader(std::string_view json) : at_(json.data()), end_(at_ + json.size()) {}

  bool take(char expected) { return at_ != end_ && *at_ == expected && ++at_; }
  void expect(char expected) {
    if (!take(expected)) throw Unsupported("a vocab or merges in an unusual form");
  }

  // Calls `read_item` for each item of an array or an object.
  void items(char open, char close, auto&& read_item) {
    expect(open);
    if (take(close)) return;
    do read_item();
    while (take(','));
    expect(close);
  }

  // The result lies in the JSON, or in `storage` if it had escapes.
  std::string_view string(std::string& storage) {
    expect('"');
    const char* start = at_;
    bool has_escapes = skip_string();
    if (!has_escapes) return {start, at_ - 1};
    std::optional<JsonString> measured = measure_string({start, at_});
    if (!measured) throw Unsupported("a token that is not valid text");
    std::u32string codes(measured->length, 0);
    measured->decode(codes.data(), sizeof(char32_t));
    storage.clear();
    for (char32_t code : codes) append_utf8(code, storage);
    return storage;
  }

  template <std::integral Number>
  Number number() {
    Number value;
    auto [after, error] = std::from_chars(at_, end_, value);
    if (error != std::errc()) throw Unsupported("an id or a score in an unusual form");
    at_ = after;
    return value;
  }

  // `tokenizers` reads a score by dividing its digits by a power of ten, which can be one bit off.
  // That bit decides ties, so this does the same.
  double score() {
    double sign = take('-') ? -1 : 1;
    u64 digits = number<u64>();
    int exponent = 0;
    for (take('.'); at_ != end_ && *at_ >= '0' && *at_ <= '9'; --exponent) {
      if (digits >= 1e18) throw Unsupported("a score with so many digits");
      digits = 10 * digits + (*at_++ - '0');
    }
    if (take('e')) {
      take('+');
      exponent += number<short>();
    }
    if (exponent < -300 || exponent > 0) throw Unsupported("a tiny or huge score");
    // With no decimal point, `strtod` reads alike in every locale. `pow` may round otherwise.
    double divisor = std::strtod(("1e" + std::to_string(-exponent)).c_str(), nullptr);
    if (double(digits) / divisor >= 1e15) throw Unsupported("a tiny or huge score");
    return sign * (double(digits) / divisor);
  }

  std::string_view any_value() {
    const char* start = at_;
    for (size_t depth = 0; at_ != end_;) {
      char byte = *at_;
      if (!depth && (byte == ',' || byte == '}' || byte == ']')) break;
      ++at_;
      if (byte == '"') skip_string();
      depth += (byte == '[' || byte == '{') - (byte == ']' || byte == '}');
    }
    return {start, at_};
  }

 private:
  bool skip_string() {
    bool has_escapes = false;
    for (; at_ != end_ && *at_ != '"'; ++at_) {
      if (*at_ == '\\' && end_ - at_ > 1) has_escapes = true, ++at_;
    }
    expect('"');
    return has_escapes;
  }

  const char *at_, *end_;
};

}  // namespace

std::optional<std::string_view> find_value(std::string_view json,
                                           std::span<const std::string> path) {
  Reader reader(json);
  std::string storage;
  for (const std::string& key : path) {
    if (!reader.take('{') || reader.take('}')) return {};
    for (std::string_view found; (found = reader.string(storage)) != key;) {
      if (found > key) return {};
      reader.expect(':');
      reader.any_value();
      if (!reader.take(',')) return {};
    }
    reader.expect(':');
  }
  return reader.any_value();
}

TokenList read_tokens(std::string_view json) {
  Reader reader(json);
  TokenList tokens;
  std::string storage;
  bool has_scores = json.starts_with('[');
  reader.items(has_scores ? '[' : '{', has_scores ? ']' : '}', [&] {
    if (has_scores) reader.expect('[');
    std::string_view spelling = reader.string(storage);
    reader.expect(has_scores ? ',' : ':');
    if (!has_scores) return tokens.set(reader.number<u32>(), spelling);
    tokens.set(tokens.size(), spelling);
    tokens.scores.push_back(reader.score());
    reader.expect(']');
  });
  return tokens;
}

// Lookups are made a block at a time, so that their cache misses overlap.
std::vector<Merge> read_merges(std::string_view json, const Lexicon& lexicon, bool are_letters) {
  constexpr size_t kBlock = 32;
  Reader reader(json);
  std::vector<Merge> merges;
  std::string storage, bytes, joined[kBlock];
  size_t cuts[kBlock], waiting = 0;
  auto part = [&] {
    std::string_view spelling = reader.string(storage);
    if (are_letters && !read_letters(spelling, bytes))
      throw Unsupported("a merge that is not of bytes");
    return are_letters ? std::string_view(bytes) : spelling;
  };
  auto look_up = [&] {
    std::string_view texts[3 * kBlock];
    Id ids[3 * kBlock];
    for (size_t i = 0; i < waiting; ++i) {
      std::string_view text = texts[3 * i + 2] = joined[i];
      texts[3 * i] = text.substr(0, cuts[i]);
      texts[3 * i + 1] = text.substr(cuts[i]);
    }
    lexicon.find_all({texts, 3 * waiting}, ids);
    for (size_t i = 0; i < waiting; ++i) {
      Merge merge{ids[3 * i], ids[3 * i + 1], ids[3 * i + 2]};
      if (merge.left == kNoId || merge.right == kNoId || merge.token == kNoId) {
        throw Unsupported("a merge of a missing token");
      }
      merges.push_back(merge);
    }
    waiting = 0;
  };
  reader.items('[', ']', [&] {
    reader.expect('[');
    cuts[waiting] = (joined[waiting] = part()).size();
    reader.expect(',');
    joined[waiting] += part();
    reader.expect(']');
    if (++waiting == kBlock) look_up();
  });
  look_up();
  return merges;
}

TokenList read_hex_tokens(std::string_view json) {
  Reader reader(json);
  TokenList tokens;
  std::string storage, bytes;
  size_t id = 0;
  reader.items('[', ']', [&] {
    if (reader.take('n')) return reader.any_value(), void(++id);
    std::string_view hex = reader.string(storage);
    bytes.clear();
    auto value = [](char digit) { return (digit & 15) + (digit > '9' ? 9 : 0); };
    for (size_t at = 1; at < hex.size(); at += 2)
      bytes += char(16 * value(hex[at - 1]) + value(hex[at]));
    tokens.set(id++, bytes);
  });
  return tokens;
}

std::vector<std::pair<Id, Id>> read_id_pairs(std::string_view json) {
  Reader reader(json);
  std::vector<std::pair<Id, Id>> pairs;
  reader.items('[', ']', [&] {
    reader.expect('[');
    Id left = reader.number<Id>();
    reader.expect(',');
    pairs.emplace_back(left, reader.number<Id>());
    reader.expect(']');
  });
  return pairs;
}

}  // namespace tokenry
