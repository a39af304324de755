// Python bindings for normalizing and splitting.
#include <nanobind/stl/variant.h>

#include "bindings/common.hpp"
#include "encode/offsets.hpp"
#include "text/patterns/pattern.hpp"

namespace tokenry {
namespace {

struct NormalizerStepHandle {
  StepPointer step;
};
struct SplitHandle {
  SplitPointer split;
};

using AddedTuples = std::vector<std::tuple<Id, std::string, bool, bool, bool, bool>>;

AddedTokens added_of(const AddedTuples& tuples) {
  std::vector<AddedToken> added;
  for (auto& [id, text, special, lstrip, rstrip, single_word] : tuples) {
    added.push_back({id, text, special, lstrip, rstrip, single_word});
  }
  return AddedTokens(added);
}

std::vector<Step> steps_of(const std::vector<std::variant<SplitHandle, Rewrite>>& handles) {
  std::vector<Step> steps;
  for (const auto& handle : handles) {
    const SplitHandle* split = std::get_if<SplitHandle>(&handle);
    steps.push_back(split ? Step(split->split) : Step(std::get<Rewrite>(handle)));
  }
  return steps;
}

template <class... Arguments>
void define_step(nb::module_& module, const char* name, StepPointer (*make)(Arguments...)) {
  module.def(name,
             [make](Arguments... arguments) { return NormalizerStepHandle{make(arguments...)}; });
}

void bind_normalizer(nb::module_& module) {
  nb::enum_<Form>(module, "Form")
      .value("none", Form::none)
      .value("nfc", Form::nfc)
      .value("nfkc", Form::nfkc)
      .value("nfd", Form::nfd)
      .value("nfkd", Form::nfkd);
  nb::enum_<CharacterMap>(module, "CharacterMap")
      .value("lowercase", CharacterMap::lowercase)
      .value("strip_accents", CharacterMap::strip_accents)
      .value("bert_clean", CharacterMap::bert_clean)
      .value("bert_chinese", CharacterMap::bert_chinese)
      .value("bert_accents", CharacterMap::bert_accents)
      .value("nmt", CharacterMap::nmt)
      .value("byte_letters", CharacterMap::byte_letters);

  nb::class_<NormalizerStepHandle>(module, "NormalizerStep");
  define_step(module, "map_characters", map_characters);
  define_step(module, "normal_form", normal_form);
  define_step(module, "normalize_clusters", normalize_clusters);
  define_step(module, "replace_pattern", replace_pattern);
  define_step(module, "prepend", prepend);
  define_step(module, "strip", strip);
  define_step(
      module, "replace_character",
      +[](u32 code, std::string with) { return replace_character(code, with); });
  define_step(
      module, "precompiled",
      +[](nb::bytes charsmap) { return precompiled(std::string(view(charsmap))); });
  module.def(
      "pattern_completions",
      [](const std::string& pattern) {
        std::set<std::string> texts = Pattern(pattern).completions();
        return std::vector(texts.begin(), texts.end());
      },
      WithoutGil());
  module.def("charsmap_grows_like_nfkc",
             [](nb::bytes charsmap) { return charsmap_grows_like_nfkc(view(charsmap)); });
  define_step(
      module, "sentencepiece_normalizer",
      +[](nb::bytes charsmap, std::vector<std::string> tokens, bool adds_prefix,
          bool removes_extra) {
        return sentencepiece_normalizer(std::string(view(charsmap)), tokens, adds_prefix,
                                        removes_extra);
      });

  nb::class_<Normalizer>(module, "Normalizer")
      .def("__init__",
           [](Normalizer* self, const std::vector<NormalizerStepHandle>& handles) {
             std::vector<StepPointer> steps;
             for (auto [step] : handles) steps.push_back(step);
             new (self) Normalizer(steps);
           })
      .def("apply", [](const Normalizer& self, nb::handle string) {
        Buffer<char> utf8;
        Normalizer::Storage storage;
        Text text = text_of(string);
        return run(text.length,
                   [&] { return std::string(self.apply(text.utf8(utf8), false, storage)); });
      });
}

}  // namespace

void bind_splitter(nb::module_& module) {
  bind_normalizer(module);
  nb::enum_<Split>(module, "Split")
      .value("gpt2", Split::gpt2)
      .value("cl100k", Split::cl100k)
      .value("llama3", Split::llama3)
      .value("qwen2", Split::qwen2)
      .value("o200k", Split::o200k)
      .value("deepseek", Split::deepseek)
      .value("words", Split::words);
  nb::enum_<SpaceSplit>(module, "SpaceSplit")
      .value("BertPreTokenizer", SpaceSplit::BertPreTokenizer)
      .value("Whitespace", SpaceSplit::Whitespace)
      .value("WhitespaceSplit", SpaceSplit::WhitespaceSplit);
  nb::enum_<Vectors>(module, "Vectors")
      .value("none", Vectors::none)
      .value("avx2_or_neon", Vectors::avx2_or_neon)
      .value("avx512", Vectors::avx512);
  nb::enum_<Behavior>(module, "Behavior")
      .value("Isolated", Behavior::Isolated)
      .value("Removed", Behavior::Removed)
      .value("Contiguous", Behavior::Contiguous)
      .value("MergedWithPrevious", Behavior::MergedWithPrevious)
      .value("MergedWithNext", Behavior::MergedWithNext);

  nb::class_<SplitHandle>(module, "SplitStep");
  module.def("built_in_split", [](Split split, Vectors widest) {
    return SplitHandle{built_in_split(split, widest)};
  });
  module.def(
      "space_split",
      [](SpaceSplit split, Vectors widest) { return SplitHandle{space_split(split, widest)}; },
      WithoutGil());
  module.def("mark_split", [](u32 mark) { return SplitHandle{mark_split(mark)}; });
  module.def(
      "pattern_split",
      [](const std::string& pattern, Behavior behavior, bool invert) {
        return SplitHandle{pattern_split(pattern, behavior, invert)};
      },
      WithoutGil());
  nb::class_<Rewrite>(module, "Rewrite").def(nb::init<Normalizer, bool>());

  nb::class_<Splitter>(module, "Splitter")
      .def("__init__",
           [](Splitter* self, const AddedTuples& added, const Normalizer& normalizer,
              const AddedTuples& added_after,
              const std::vector<std::variant<SplitHandle, Rewrite>>& steps) {
             new (self)
                 Splitter(added_of(added), normalizer, added_of(added_after), steps_of(steps));
           })
      .def("find_safe_cut",
           [](const Splitter& self, nb::bytes data) { return self.find_safe_cut(view(data)); })
      .def("pieces", [](const Splitter& self, nb::handle string, bool parse_special) {
        Buffer<char> storage;
        Text text = text_of(string);
        return run(text.length, [&] {
          std::vector<std::tuple<std::string, u32, u32, std::optional<Id>>> pieces;
          for (auto& piece : locate_pieces(self, text.utf8(storage), parse_special)) {
            pieces.emplace_back(std::move(piece.text), piece.start, piece.end, piece.added);
          }
          return pieces;
        });
      });

  module.def("is_word_character",
             [](u32 code) { return code < kCodePoints && kinds[code] & kWord; });
}

}  // namespace tokenry
