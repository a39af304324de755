// The kernel as Python sees it. `_kernel.pyi` describes each name.
#include <nanobind/nanobind.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include "batch.hpp"
#include "decoder.hpp"
#include "json.hpp"
#include "offsets.hpp"
#include "trainer.hpp"

namespace nb = nanobind;
using namespace tokenry;

namespace {

using WithoutGil = nb::call_guard<nb::gil_scoped_release>;
using AddedTuples = std::vector<std::tuple<Id, std::string, bool>>;

// Short work keeps the GIL: getting it back from a busy thread would take longer than the work.
auto run(size_t size, auto&& work) {
  std::optional<nb::gil_scoped_release> released;
  if (size >= 1 << 14) released.emplace();
  return work();
}

std::string_view view(const nb::bytes& bytes) { return {bytes.c_str(), bytes.size()}; }

template <class T>
nb::bytes to_bytes(const T& items) {
  return nb::bytes(items.empty() ? "" : static_cast<const void*>(items.data()),
                   items.size() * sizeof(items[0]));
}

nb::bytes unwritten_bytes(size_t size) {
  PyObject* bytes = PyBytes_FromStringAndSize(nullptr, size);
  if (!bytes) throw nb::python_error();
  return nb::steal<nb::bytes>(bytes);
}

Text text_of(nb::handle text) {
  if (!PyUnicode_Check(text.ptr())) throw nb::type_error("a text must be a str");
  return {PyUnicode_DATA(text.ptr()), size_t(PyUnicode_GET_LENGTH(text.ptr())),
          int(PyUnicode_KIND(text.ptr())), bool(PyUnicode_IS_ASCII(text.ptr()))};
}

Lexicon lexicon_of(nb::iterable tokens, const std::vector<Id>& word_ends) {
  std::unordered_set<Id> is_word_end(word_ends.begin(), word_ends.end());
  Lexicon lexicon;
  for (nb::handle token : tokens) {
    lexicon.add(token.is_none() ? "" : view(nb::cast<nb::bytes>(token)),
                is_word_end.contains(lexicon.size()));
  }
  return lexicon;
}

std::vector<AddedToken> added_of(const AddedTuples& tuples) {
  std::vector<AddedToken> added;
  for (auto& [id, text, special] : tuples) added.push_back({id, text, special});
  return added;
}

// Anything but an integer in range becomes kNoId, which the decoder then reports in its turn.
std::vector<Id> ids_of(const nb::list& items) {
  std::vector<Id> ids;
  ids.reserve(items.size());
  for (nb::handle item : items) {
    int overflow;
    long id = PyLong_CheckExact(item.ptr()) ? PyLong_AsLongAndOverflow(item.ptr(), &overflow) : -1;
    ids.push_back(id < 0 || id > kNoId ? kNoId : Id(id));
  }
  return ids;
}

struct Tokenizer {
  Encoder encoder;
  Decoder decoder;
  std::vector<Id> prefix, suffix;
  size_t threads;

  Request request(bool parse_special, bool add_special) const {
    return add_special ? Request{parse_special, prefix, suffix} : Request{parse_special};
  }

  Batch batch(std::span<const Text> texts, Request request, bool keep_ids) const {
    size_t length = texts.size();
    for (const Text& text : texts) length += text.length;
    return run(length, [&] { return Batch(encoder, texts, request, threads, keep_ids); });
  }
};

nb::bytes ids_as_bytes(const Batch& batch) {
  nb::bytes bytes = unwritten_bytes(batch.size() * sizeof(Id));
  Id* out = reinterpret_cast<Id*>(PyBytes_AS_STRING(bytes.ptr()));
  run(batch.size() / 16, [&] { batch.copy_to(out); });
  return bytes;
}

void bind_splitter(nb::module_& module) {
  nb::enum_<Split>(module, "Split")
      .value("gpt2", Split::gpt2).value("cl100k", Split::cl100k).value("llama3", Split::llama3)
      .value("qwen2", Split::qwen2).value("o200k", Split::o200k).value("words", Split::words)
      .value("none", Split::none);
  nb::enum_<Form>(module, "Form")
      .value("none", Form::none).value("nfc", Form::nfc).value("nfkc", Form::nfkc);

  nb::class_<Splitter>(module, "Splitter")
      .def("__init__",
           [](Splitter* self, const AddedTuples& added, Form form, bool lowercase, Split split,
              bool digits, bool portable) {
             new (self) Splitter{AddedTokens(added_of(added)), Normalizer(form, lowercase),
                                 {split, digits, portable}};
           })
      .def("find_restart",
           [](const Splitter& self, nb::bytes data) { return self.find_restart(view(data)); })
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
  module.def("is_word_character", [](u32 code) { return code < kCodePoints && kinds[code] & kWord; });
}

void bind_tokenizer(nb::module_& module) {
  nb::enum_<Alphabet>(module, "Alphabet")
      .value("bytes", Alphabet::bytes).value("characters", Alphabet::characters)
      .value("words", Alphabet::words);

  nb::class_<Tokenizer>(module, "Tokenizer")
      .def("__init__",
           [](Tokenizer* self, const Splitter& splitter, Alphabet alphabet, nb::iterable tokens,
              const std::vector<Id>& word_ends, const std::vector<Model::Pair>& merges,
              bool ignore_merges, std::vector<Id> prefix, std::vector<Id> suffix, size_t threads) {
             Lexicon lexicon = lexicon_of(tokens, word_ends);
             run(merges.size(), [&] {
               Model model(alphabet, std::move(lexicon), merges, ignore_merges);
               Decoder decoder(model, splitter.added.tokens());
               new (self) Tokenizer{{splitter, std::move(model)}, std::move(decoder), prefix,
                                    suffix, threads};
             });
           })
      .def("encode",
           [](const Tokenizer& self, nb::handle string, bool parse_special, bool add_special) {
             Text text = text_of(string);
             return ids_as_bytes(self.batch({&text, 1}, self.request(parse_special, add_special), true));
           })
      .def("count",
           [](const Tokenizer& self, nb::handle string, bool parse_special, bool add_special) {
             Text text = text_of(string);
             return self.batch({&text, 1}, self.request(parse_special, add_special), false).size();
           })
      .def("encode_batch",  // a tuple, since a list could change while the GIL is released
           [](const Tokenizer& self, nb::tuple strings, bool parse_special, bool add_special) {
             std::vector<Text> texts;
             for (nb::handle string : strings) texts.push_back(text_of(string));
             Batch batch = self.batch(texts, self.request(parse_special, add_special), true);
             return std::pair(ids_as_bytes(batch), batch.text_ends());
           })
      .def("encode_spans",
           [](const Tokenizer& self, nb::handle string, bool parse_special) {
             Buffer<char> storage;
             Text text = text_of(string);
             auto [ids, starts, ends] = run(text.length, [&] {
               return encode_spans(self.encoder, text.utf8(storage), parse_special);
             });
             return std::tuple(to_bytes(ids.items()), to_bytes(starts.items()), to_bytes(ends.items()));
           })
      .def("decode",
           [](const Tokenizer& self, nb::list items, bool skip_special) {
             std::vector<Id> ids = ids_of(items);
             nb::bytes bytes = unwritten_bytes(self.decoder.measure(ids, skip_special));
             char* out = PyBytes_AS_STRING(bytes.ptr());
             run(ids.size(), [&] { self.decoder.decode(ids, skip_special, out); });
             return bytes;
           })
      .def("token_bytes",
           [](const Tokenizer& self, size_t id) { return to_bytes(self.decoder.bytes(id)); })
      .def("merges",
           [](const Tokenizer& self) {
             std::vector<std::tuple<Id, Id, Id>> merges;
             for (auto [left, right, token] : self.encoder.model.merges()) {
               merges.emplace_back(left, right, token);
             }
             return merges;
           })
      .def("whole",
           [](const Tokenizer& self, const std::string& piece) {
             Id token = piece.empty() ? kNoId : self.encoder.model.whole(piece);
             return token == kNoId ? std::nullopt : std::optional(token);
           })
      .def("spell",
           [](const Tokenizer& self, const std::string& piece) {
             std::vector<Id> symbols(piece.size() + 1);
             symbols.resize(self.encoder.model.spell(piece, symbols.data()) - symbols.data());
             return symbols;
           })
      .def("steps",
           [](const Tokenizer& self, const std::vector<Id>& symbols) {
             std::vector<std::tuple<Rank, u32, Id>> steps;
             const MergeRules& rules = self.encoder.model.rules();
             for (auto [rank, symbol] : merge_steps(rules, symbols)) {
               steps.emplace_back(rank, symbol, rules.token(rank));
             }
             return steps;
           })
      .def("unreachable_ids", [](const Tokenizer& self) { return self.encoder.model.unreachable_ids(); },
           WithoutGil())
      .def("memory_bytes", [](const Tokenizer& self) {
        return self.encoder.memory_bytes() + self.decoder.memory_bytes();
      });

  module.def("recover_merges", [](nb::iterable tokens) {
    Lexicon lexicon = lexicon_of(tokens, {});
    nb::gil_scoped_release released;
    std::vector<Model::Pair> pairs;
    for (const Merge& merge : recover_merges(lexicon)) pairs.emplace_back(merge.left, merge.right);
    return pairs;
  });
  module.def("ids_as_json", [](nb::handle ids) {
    const Py_buffer* buffer = PyMemoryView_Check(ids.ptr()) ? PyMemoryView_GET_BUFFER(ids.ptr()) : nullptr;
    if (!buffer || buffer->itemsize != sizeof(Id) || !PyBuffer_IsContiguous(buffer, 'C')) {
      throw nb::type_error("ids must be a memoryview of 32-bit integers");
    }
    Buffer<char> json;
    size_t count = buffer->len / sizeof(Id);
    run(count / 16, [&] { write_json({static_cast<const Id*>(buffer->buf), count}, json); });
    return to_bytes(json.items());
  });
}

void bind_training(nb::module_& module) {
  nb::class_<Counter>(module, "Counter")
      .def(nb::init<Splitter, size_t, size_t>())
      .def("add",
           [](Counter& self, nb::bytes block, u64 weight) {
             run(block.size(), [&, data = view(block)] { self.add(data, weight); });
           })
      .def("dump", [](Counter& self) { return to_bytes(run(~0u, [&] { return self.dump(); })); })
      .def("absorb",
           [](Counter& self, nb::bytes dumped) {
             run(dumped.size(), [&, data = view(dumped)] { self.absorb(data); });
           })
      .def("characters",
           [](Counter& self) {
             std::u32string codes = self.characters();
             return std::vector<u32>(codes.begin(), codes.end());
           },
           WithoutGil())
      .def("most_common", &Counter::most_common, WithoutGil());

  nb::class_<GrowingVocabulary>(module, "GrowingVocabulary")
      .def("__init__",
           [](GrowingVocabulary* self, nb::iterable tokens, const std::vector<Id>& word_ends,
              const std::vector<std::string>& reserved, size_t max_token_bytes) {
             new (self) GrowingVocabulary{
                 lexicon_of(tokens, word_ends), {reserved.begin(), reserved.end()}, max_token_bytes};
           })
      .def("add", &GrowingVocabulary::add);

  nb::class_<Trainer>(module, "Trainer")
      .def("__init__",
           [](Trainer* self, Counter& counter, const Tokenizer& start,
              const GrowingVocabulary& vocabulary, u64 min_count, size_t expected_merges) {
             nb::gil_scoped_release released;
             new (self) Trainer(counter, start.encoder.model, vocabulary, min_count, expected_merges);
           },
           nb::keep_alive<1, 4>())
      .def("best", &Trainer::best, WithoutGil())
      .def("replace", &Trainer::replace, WithoutGil())
      .def("frequencies", &Trainer::frequencies, WithoutGil())
      .def_prop_ro("byte_count", &Trainer::byte_count)
      .def_prop_ro("token_count", &Trainer::token_count);
}

}  // namespace

NB_MODULE(_kernel, module) {
  nb::set_leak_warnings(false);  // a server's threads still hold tokenizers when it exits
  nb::exception<MissingByte>(module, "MissingByte");
  nb::exception<LoneSurrogate>(module, "LoneSurrogate");
  nb::exception<UnknownId>(module, "UnknownId");
  nb::exception<OverBudget>(module, "OverBudget");
  bind_splitter(module);
  bind_tokenizer(module);
  bind_training(module);
}
