find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)
find_package(pybind11 CONFIG REQUIRED)

pybind11_add_module(_core NO_EXTRAS
  module.cpp document.cpp formats.cpp model.cpp pipeline.cpp learner.cpp teachers.cpp)
target_link_libraries(_core PRIVATE dynfeat::dynfeat)
if(NOT MSVC)
  # No fused multiply-add, so that every instruction set trains the same bytes. The other two let
  # the trainer's loops be vectorised, and change no result.
  target_compile_options(_core PRIVATE -ffp-contract=off -fno-math-errno -fno-trapping-math)
endif()
install(TARGETS _core DESTINATION .)
