cmake_minimum_required(VERSION 3.21)
if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES AND NOT DEFINED ENV{CUDAARCHS})
  set(CMAKE_CUDA_ARCHITECTURES 75-virtual 90)
endif()
project(pair_cuda LANGUAGES CUDA)
find_package(mdgauge 0.1 REQUIRED)

# With the runtimes linked in, the library needs only the driver and the C library.
add_library(pair_cuda MODULE pair.cu)
set_target_properties(pair_cuda PROPERTIES PREFIX "" CUDA_STANDARD 17 CUDA_RUNTIME_LIBRARY Static)
target_link_options(pair_cuda PRIVATE -static-libstdc++ -static-libgcc)
target_link_libraries(pair_cuda PRIVATE mdgauge::plugin)

enable_testing()
mdgauge_add_gates(TARGET pair_cuda CASES water-pme ATOMS 648 OPTIONS --rest gpu)
