#include "common.hpp"

PYBIND11_MODULE(_core, module, pybind11::mod_gil_not_used()) {
  using namespace dynfeat::bindings;
  // The Python class is defined first, so that it can have subclasses that need no extension.
  py::register_exception_translator([](std::exception_ptr thrown) {  // NOLINT(performance-*)
    try {
      if (thrown) std::rethrow_exception(thrown);
    } catch (const dynfeat::Error& error) {
      py::set_error(py::module_::import("dynfeat").attr("Error"), to_str(error.what()));
    }
  });
  register_document(module);
  register_formats(module);
  register_model(module);
  register_search(module);
  register_pipeline(module);
  register_learner(module);
  register_codecs(module);
  register_dataset(module);
  register_trainer(module);
}
