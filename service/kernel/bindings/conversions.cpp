// The long conversions on either side of encoding: JSON to its parts, and ids to JSON or a list.
#include "bindings/common.hpp"
#include "json/ids.hpp"
#include "json/skeleton.hpp"

namespace tokenry {
namespace {

std::span<const Id> ids_in(nb::handle ids) {
  const Py_buffer* buffer =
      PyMemoryView_Check(ids.ptr()) ? PyMemoryView_GET_BUFFER(ids.ptr()) : nullptr;
  if (!buffer || buffer->itemsize != sizeof(Id) || !PyBuffer_IsContiguous(buffer, 'C')) {
    throw nb::type_error("ids must be a memoryview of 32-bit integers");
  }
  return {static_cast<const Id*>(buffer->buf), buffer->len / sizeof(Id)};
}

nb::bytes ids_as_json(nb::handle view) {
  std::span<const Id> ids = ids_in(view);
  Buffer<char> json;
  run(ids.size() / 16, [&] { write_json(ids, json); });
  return to_bytes(json.items());
}

// Making and freeing an integer costs more than finding its token did, so each id's is made once
// for the process and kept. The GIL guards them.
nb::list ids_as_list(nb::handle view) {
  static PyObject* integers[kNoId];
  std::span<const Id> ids = ids_in(view);
  auto list = made<nb::list>(PyList_New(ids.size()));
  PyObject** out = PySequence_Fast_ITEMS(list.ptr());
  auto integer = [](Id id) { return made(PyLong_FromUnsignedLong(id)).release().ptr(); };
  for (Id id : ids) {
    if (id < kNoId && !integers[id]) [[unlikely]]
      integers[id] = integer(id);
    *out++ = id < kNoId ? Py_NewRef(integers[id]) : integer(id);
  }
  return list;
}

// Only allocating the strings needs the GIL, and that touches none of their memory.
nb::object read_skeleton(const nb::bytes& bytes, size_t limit) {
  std::string_view json = view(bytes);
  std::optional<JsonSkeleton> found = run(json.size(), [&] { return json_skeleton(json, limit); });
  if (!found) return nb::none();
  nb::list strings;
  std::vector<PyObject*> unwritten;
  for (const JsonString& string : found->strings) {
    char32_t widest = std::min<char32_t>(string.bits, kCodePoints - 1);
    nb::object text = made(PyUnicode_New(string.length, widest));
    strings.append(text);
    unwritten.push_back(text.ptr());
  }
  run(json.size(), [&] {
    for (size_t i = 0; i < unwritten.size(); ++i) {
      found->strings[i].decode(PyUnicode_DATA(unwritten[i]), PyUnicode_KIND(unwritten[i]));
    }
  });
  return nb::make_tuple(to_bytes(found->text), strings, to_bytes(found->ids.items()));
}

}  // namespace

void bind_conversions(nb::module_& module) {
  module.def("ids_as_json", ids_as_json);
  module.def("ids_as_list", ids_as_list);
  module.def("json_skeleton", read_skeleton);
}

}  // namespace tokenry
