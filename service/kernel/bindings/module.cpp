// The kernel's Python module. `_kernel.pyi` describes each name.
#include "base/allowance.hpp"
#include "bindings/common.hpp"

using namespace tokenry;

NB_MODULE(_kernel, module) {
  nb::set_leak_warnings(false);  // a server's threads still hold tokenizers when it exits
  nb::exception<MissingByte>(module, "MissingByte");
  nb::exception<LoneSurrogate>(module, "LoneSurrogate");
  nb::exception<UnknownId>(module, "UnknownId");
  nb::exception<SearchTooLong>(module, "SearchTooLong");
  nb::exception<OverBudget>(module, "OverBudget");
  nb::exception<OutOfWork>(module, "OutOfWork");
  nb::exception<Unsupported>(module, "Unsupported", PyExc_ValueError);
  module.def("limit_work", [](size_t unseen) { work_left = unseen * kWorkPerUnseenByte; });
  bind_conversions(module);
  bind_splitter(module);
  bind_models(module);
  bind_decoder(module);
  bind_tokenizer(module);
  bind_training(module);
}
