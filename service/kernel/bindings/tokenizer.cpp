// Python bindings for encoding.
#include "bindings/common.hpp"
#include "encode/batch.hpp"
#include "encode/offsets.hpp"

namespace tokenry {
namespace {

using Ranges = std::vector<std::pair<u32, u32>>;

Encoded encode(const Tokenizer& self, const Texts& texts, bool parse_special, bool add_special,
               bool keep_ids) {
  Request request{.parse_special = parse_special, .keep_ids = keep_ids};
  if (add_special) request.prefix = self.prefix, request.suffix = self.suffix;
  size_t length = texts.count;
  for (size_t i = 0; i < texts.count && length < kWorthTheGil; ++i) length += texts.at(i).length;
  return run(length, [&] { return encode_batch(self.encoder, texts, request, self.threads); });
}

Texts one_text(nb::handle string) {
  return {1, [string](size_t) { return text_of(string); }};
}

// Neither a tuple nor a string can change, so threads read them without the GIL.
Texts many_texts(const nb::tuple& strings, bool takes_bytes) {
  auto text_at = [items = PySequence_Fast_ITEMS(strings.ptr()), takes_bytes](size_t index) {
    PyObject* item = items[index];
    if (!takes_bytes || !PyBytes_Check(item)) return text_of(item);
    return Text{PyBytes_AS_STRING(item), size_t(PyBytes_GET_SIZE(item)), 1, true};
  };
  return {strings.size(), text_at};
}

// Numbers that Python reads where they were written.
template <class Number>
struct Lent {
  Buffer<Number> numbers;
  Py_ssize_t count = numbers.size();

  static int lend(PyObject* self, Py_buffer* view, int flags) {
    Lent& lent = *nb::inst_ptr<Lent>(self);
    std::span<Number> items = lent.numbers.items();
    if (PyBuffer_FillInfo(view, self, items.data(), items.size_bytes(), 0, flags)) return -1;
    if (!view->format || !view->shape) return 0;  // plain bytes were asked for
    view->format = const_cast<char*>(sizeof(Number) == 4 ? "I" : "q");
    view->itemsize = sizeof(Number);
    view->shape = &lent.count;
    return 0;
  }

  static void bind(nb::module_& module, const char* name) {
    static PyType_Slot slots[] = {{Py_bf_getbuffer, reinterpret_cast<void*>(lend)}, {}};
    nb::class_<Lent>(module, name, nb::type_slots(slots));
  }
};

template <class Number>
nb::object as_memoryview(Buffer<Number>&& numbers) {
  return made(PyMemoryView_FromObject(nb::cast(Lent<Number>{std::move(numbers)}).ptr()));
}

}  // namespace

void bind_tokenizer(nb::module_& module) {
  Lent<Id>::bind(module, "_Ids");
  Lent<size_t>::bind(module, "_Offsets");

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
             return as_memoryview(
                 encode(self, one_text(string), parse_special, add_special, true).ids);
           })
      .def("count",
           [](const Tokenizer& self, nb::handle string, bool parse_special, bool add_special) {
             Encoded counted = encode(self, one_text(string), parse_special, add_special, false);
             return counted.offsets.items().back();
           })
      .def("encode_flat",
           [](const Tokenizer& self, nb::tuple strings, bool parse_special, bool add_special,
              bool takes_bytes) {
             auto [ids, offsets] =
                 encode(self, many_texts(strings, takes_bytes), parse_special, add_special, true);
             return std::pair(as_memoryview(std::move(ids)), as_memoryview(std::move(offsets)));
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
