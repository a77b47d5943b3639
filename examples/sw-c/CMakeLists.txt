cmake_minimum_required(VERSION 3.21)
project(sw_c LANGUAGES C)
find_package(mdgauge 0.1 REQUIRED)

add_library(sw_c MODULE sw.c)
set_target_properties(sw_c PROPERTIES PREFIX "")
target_link_libraries(sw_c PRIVATE mdgauge::plugin)

enable_testing()
mdgauge_add_gates(TARGET sw_c CASES alloy silicon ATOMS 512)
