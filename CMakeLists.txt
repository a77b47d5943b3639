cmake_minimum_required(VERSION 3.21)
project(mdgauge VERSION 0.1.0 LANGUAGES C DESCRIPTION "Tests and benchmarks for molecular-dynamics kernels")

option(MDGAUGE_CUDA "Build the GPU back end where nvcc is found" ON)
option(MDGAUGE_STATIC "Link libraries statically, for a host that lacks them" OFF)
option(MDGAUGE_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)
option(MDGAUGE_FUZZ "Build the fuzz targets with Clang's libFuzzer" OFF)
option(MDGAUGE_WERROR "Treat warnings as errors" OFF)
option(MDGAUGE_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_C_STANDARD 17)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

include(cmake/cuda.cmake)
include(cmake/flags.cmake)
include(cmake/libraries.cmake)

include(cmake/layers.cmake)

# Data flows down this list, and each folder sees only those above it. The back ends see only core/.
mdgauge_layer(core LINKS m ${CMAKE_DL_LIBS} mdgauge::jansson mdgauge::zlib)
mdgauge_layer(ref SEES core LINKS mdgauge::gsl mdgauge::fftw OpenMP::OpenMP_C)
add_subdirectory(gpu)
set(above core ref gpu)
foreach(folder model engines oracle backends records gates timing report selftest verify peers run)
  mdgauge_layer(harness/${folder} SEES ${above})
  list(APPEND above harness/${folder})
endforeach()
mdgauge_layer(harness/api SEES ${above} WITHOUT ${PROJECT_SOURCE_DIR}/harness/api/tables.c)
target_link_libraries(mdgauge_records PRIVATE mdgauge::nettle)
include(cmake/provenance.cmake)

# Every layer, with all their headers: for the tests.
add_library(mdgauge_harness INTERFACE)
target_include_directories(mdgauge_harness INTERFACE ${PROJECT_SOURCE_DIR})
target_link_libraries(mdgauge_harness INTERFACE mdgauge_api)

file(GLOB cli_sources CONFIGURE_DEPENDS harness/cli/*.c)
add_library(mdgauge_cli OBJECT ${cli_sources})
mdgauge_show_folders(mdgauge_cli harness/cli ${above})
target_link_libraries(mdgauge_cli PRIVATE mdgauge::jansson mdgauge::gsl OpenMP::OpenMP_C)
add_executable(mdgauge $<TARGET_OBJECTS:mdgauge_cli>)
if(MDGAUGE_STATIC)
  target_link_libraries(mdgauge PRIVATE mdgauge_api)
else()
  include(cmake/shared.cmake)
endif()

include(cmake/install.cmake)

if(MDGAUGE_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
