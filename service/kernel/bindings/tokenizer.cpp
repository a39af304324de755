// Python bindings for encoding.
#include "bindings/common.hpp"
#include "encode/batch.hpp"
#include "encode/offsets.hpp"

namespace tokenry {
namespace {

using Ranges = std::vector<std::pair<u32, u32>>;

Encoded encode(const Tokenizer& self, std::span<const Text> texts, bool parse_special,
               bool add_special, bool keep_ids) {
  Request request{.parse_special = parse_special, .keep_ids = keep_ids};
  if (add_special) request.prefix = self.prefix, request.suffix = self.suffix;
  size_t length = texts.size();
  for (const Text& text : texts) length += text.length;
  return run(length, [&] { return encode_batch(self.encoder, texts, request, self.threads); });
}

// Python reads the ids where they were written.
int lend_ids(PyObject* self, Py_buffer* view, int flags) {
  std::span<Id> ids = nb::inst_ptr<Encoded>(self)->ids.items();
  return PyBuffer_FillInfo(view, self, ids.data(), ids.size_bytes(), /*readonly=*/1, flags);
}

}  // namespace

void bind_tokenizer(nb::module_& module) {
  static PyType_Slot slots[] = {{Py_bf_getbuffer, reinterpret_cast<void*>(lend_ids)}, {}};
  nb::class_<Encoded>(module, "Encoded", nb::type_slots(slots))
      .def_ro("text_ends", &Encoded::text_ends);

  nb::class_<Tokenizer>(module, "Tokenizer")
      .def("__init__",
           [](Tokenizer* self, const Splitter& splitter, const ModelHandle& model,
              std::vector<Id> prefix, std::vector<Id> suffix, size_t threads, bool adds_own_split,
              bool closes_gaps) {
             nb::gil_scoped_release released;
             new (self) Tokenizer{
                 {splitter, model.model, adds_own_split}, prefix, suffix, threads, closes_gaps};
           })
      .def("encode",
           [](const Tokenizer& self, nb::handle string, bool parse_special, bool add_special) {
             Text text = text_of(string);
             return encode(self, {&text, 1}, parse_special, add_special, true);
           })
      .def("count",
           [](const Tokenizer& self, nb::handle string, bool parse_special, bool add_special) {
             Text text = text_of(string);
             return encode(self, {&text, 1}, parse_special, add_special, false).text_ends[0];
           })
      .def("encode_batch",  // a tuple, since a list could change while the GIL is released
           [](const Tokenizer& self, nb::tuple strings, bool parse_special, bool add_special,
              bool takes_bytes) {
             std::vector<Text> texts;
             for (nb::handle each : strings) {
               bool is_bytes = PyBytes_Check(each.ptr()) && takes_bytes;
               texts.push_back(is_bytes ? Text{PyBytes_AS_STRING(each.ptr()),
                                               size_t(PyBytes_GET_SIZE(each.ptr())), 1, true}
                                        : text_of(each));
             }
             return encode(self, texts, parse_special, add_special, true);
           })
      .def(
          "encode_spans",
          [](const Tokenizer& self, nb::handle string, bool parse_special, const Ranges& literal) {
            Buffer<char> storage;
            Text text = text_of(string);
            auto [ids, starts, ends] = run(text.length, [&] {
              std::string_view utf8 = text.utf8(storage);
              Spans spans = encode_spans(self.encoder, utf8, parse_special, literal);
              if (self.closes_gaps) close_gaps(self.encoder.splitter, utf8, spans);
              return spans;
            });
            return std::tuple(to_bytes(ids.items()), to_bytes(starts.items()),
                              to_bytes(ends.items()));
          },
          nb::arg(), nb::arg(), nb::arg("literal") = Ranges())
      .def("find_safe_cut",
           [](const Tokenizer& self, nb::bytes data) {
             return run(data.size(), [&, bytes = view(data)] {
               return self.encoder.splitter.find_safe_cut(bytes);
             });
           })
      .def("memory_bytes", [](const Tokenizer& self) { return self.encoder.memory_bytes(); });
}

}  // namespace tokenry
