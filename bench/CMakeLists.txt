find_package(benchmark REQUIRED)
add_executable(dynfeat_bench benchmark.cpp)
target_link_libraries(dynfeat_bench PRIVATE dynfeat::dynfeat benchmark::benchmark)
