cmake_minimum_required(VERSION 3.21)
project(dynfeat VERSION 3.0.0 LANGUAGES CXX)

option(DYNFEAT_PYTHON "Build the Python extension" OFF)
option(DYNFEAT_BENCH "Build the benchmark binary (needs google-benchmark)" OFF)
option(DYNFEAT_EXAMPLES "Build the examples (the service needs cpp-httplib)" OFF)

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release)
endif()

add_library(dynfeat INTERFACE)
add_library(dynfeat::dynfeat ALIAS dynfeat)
target_include_directories(dynfeat INTERFACE
  $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/cpp/include> $<INSTALL_INTERFACE:include>)
target_compile_features(dynfeat INTERFACE cxx_std_20)
target_compile_options(dynfeat INTERFACE $<$<CXX_COMPILER_ID:MSVC>:/utf-8>)

include(CMakePackageConfigHelpers)
write_basic_package_version_file(${CMAKE_CURRENT_BINARY_DIR}/dynfeatConfigVersion.cmake
  COMPATIBILITY AnyNewerVersion ARCH_INDEPENDENT)
install(TARGETS dynfeat EXPORT dynfeat)
install(EXPORT dynfeat NAMESPACE dynfeat:: FILE dynfeatConfig.cmake DESTINATION share/cmake/dynfeat)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/dynfeatConfigVersion.cmake DESTINATION share/cmake/dynfeat)
install(DIRECTORY cpp/include/dynfeat DESTINATION include)

if(DYNFEAT_PYTHON)
  add_subdirectory(bindings)
else()
  install(FILES dynfeat/models/en.dyn dynfeat/models/en-ontonotes.dyn dynfeat/models/LICENSE.md
    DESTINATION share/dynfeat OPTIONAL)
endif()
if(DYNFEAT_BENCH)
  add_subdirectory(bench)
endif()
if(DYNFEAT_EXAMPLES)
  add_subdirectory(cpp/examples)
endif()
