find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)
find_package(pybind11 CONFIG REQUIRED)

pybind11_add_module(_core NO_EXTRAS
  module.cpp document.cpp pipeline.cpp formats.cpp search.cpp
  codecs.cpp model.cpp dataset.cpp learner.cpp trainer.cpp)
# Much of the time goes on the headers, so the files are compiled as one.
set_target_properties(_core PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
target_link_libraries(_core PRIVATE dynfeat::dynfeat)
if(NOT MSVC)
  # No fused multiply-add, so that every instruction set trains the same bytes. The other two let
  # the trainer's loops be vectorised, and change no result.
  target_compile_options(_core PRIVATE -ffp-contract=off -fno-math-errno -fno-trapping-math)
endif()
# An exiting Python ends a daemon thread through GCC's unwinder, and LLVM's must not take its place.
include(CheckLinkerFlag)
if(CMAKE_SYSTEM_NAME STREQUAL "Linux" AND CMAKE_CXX_COMPILER_ID MATCHES "Clang")
  check_linker_flag(CXX -lgcc_s DYNFEAT_HAS_GCC_S)
  target_link_libraries(_core PRIVATE $<$<BOOL:${DYNFEAT_HAS_GCC_S}>:gcc_s>)
endif()
install(TARGETS _core DESTINATION .)
