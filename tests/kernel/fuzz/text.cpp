// Patterns, normalizers, splits and safe cuts.
#include "common.hpp"
#include "train/counter.hpp"

namespace tokenry {
namespace {

constexpr std::string_view kPatterns[] = {R"(\p{N}{1,3})", R"( ?\p{L}+|\s+(?!\S)|\s+)", " {2,}",
                                          R"(a*b|\w+$)", "▁[^▁]*|[^▁]+"};

std::string_view any_pattern(Input& input) { return input.PickValueInArray(kPatterns); }

Normalizer any_normalizer(Input& input) {
  std::vector<StepPointer> steps;
  for (int count = input.ConsumeIntegralInRange(0, 3); count--;) {
    auto charsmap = [&] { return input.ConsumeRandomLengthString(200); };
    auto coin = [&] { return input.ConsumeBool(); };
    switch (input.ConsumeIntegralInRange(0, 8)) {
      case 0:
        steps.push_back(map_characters(any_up_to(input, CharacterMap::byte_letters)));
        break;
      case 1:
        steps.push_back(normal_form(Form(input.ConsumeIntegralInRange(1, int(Form::nfkd)))));
        break;
      case 2:
        steps.push_back(normalize_clusters(any_up_to(input, Form::nfkc), coin()));
        break;
      case 3:
        steps.push_back(replace_character(' ', short_text(input, 3)));
        break;
      case 4:
        steps.push_back(replace_pattern(any_pattern(input), short_text(input, 3)));
        break;
      case 5:
        steps.push_back(prepend("▁", coin()));
        break;
      case 6:
        steps.push_back(strip(coin(), coin()));
        break;
      case 7:
        steps.push_back(precompiled(charsmap()));
        break;
      default:
        steps.push_back(sentencepiece_normalizer(charsmap(), {"ab"}, coin(), coin()));
    }
  }
  return Normalizer(steps);
}

AddedTokens any_added(Input& input, std::string first, std::string second) {
  if (input.ConsumeBool()) return {};
  return AddedTokens({{0, first, true, input.ConsumeBool(), input.ConsumeBool()},
                      {1, second, false, false, false, input.ConsumeBool()}});
}

std::vector<std::string> prepared(const Splitter& splitter, std::vector<std::string_view> parts) {
  std::vector<std::string> pieces;
  for (std::string_view part : parts) {
    for (LocatedPiece& piece : locate_pieces(splitter, part, true)) pieces.push_back(piece.text);
  }
  return pieces;
}

void check_safe_cut(const Splitter& splitter, std::string_view text, size_t offset) {
  offset = std::min(offset, text.size());
  if (std::optional<size_t> cut = splitter.find_safe_cut(text.substr(offset))) {
    size_t at = offset + *cut;
    require(prepared(splitter, {text}) ==
            prepared(splitter, {text.substr(0, at), text.substr(at)}));
  }
}

}  // namespace

Splitter any_splitter(Input& input) {
  std::vector<Step> steps;
  for (int count = input.ConsumeIntegralInRange(0, 3); count--;) {
    int kind = input.ConsumeIntegralInRange(0, 2);
    if (kind == 0) steps.push_back(built_in_split(any_up_to(input, Split::words)));
    if (kind == 1) {
      Behavior behavior = any_up_to(input, Behavior::MergedWithNext);
      steps.push_back(pattern_split(any_pattern(input), behavior, input.ConsumeBool()));
    }
    if (kind == 2) {
      Normalizer metaspace({replace_character(' ', "▁"), prepend("▁", true)});
      steps.push_back(Rewrite{metaspace, input.ConsumeBool()});
    }
  }
  return {any_added(input, "<s>", "a b"), any_normalizer(input), any_added(input, "<m>", "12"),
          steps};
}

void check_splitting(Input& input) {
  Splitter splitter = any_splitter(input);
  size_t offset = input.ConsumeIntegral<u8>();
  std::vector<char> raw = input.ConsumeRemainingBytes<char>();  // no spare byte hides an overrun
  std::string_view bytes(raw.data(), raw.size());

  check_safe_cut(splitter, as_text(bytes), offset);

  splitter.find_safe_cut(bytes);
  Counter counter(splitter, 1 << 20, 1), other(splitter, 1 << 20, 1);
  counter.add(bytes, 1, false);
  for (const Buffer<char>& part : counter.dump())
    other.absorb({part.items().data(), part.size()}, 1);
  other.absorb(bytes, 1);
  other.characters();
}

// Whatever compiles must keep all the text, and cut only where it says that it may.
void check_pattern(Input& input) {
  SplitPointer step = pattern_split(short_text(input, 60), Behavior::Isolated, false);
  size_t offset = input.ConsumeIntegral<u8>();
  std::string text = as_text(input.ConsumeRemainingBytesAsString()), joined;
  for (const std::string& piece : pieces_of(*step, text)) joined += piece;
  require(joined == text);
  check_safe_cut({{}, {}, {}, {step}}, text, offset);
}

}  // namespace tokenry
