cmake_minimum_required(VERSION 3.21)
project(client LANGUAGES C)
find_package(mdgauge 0.1 REQUIRED)

add_executable(client client.c)
target_link_libraries(client PRIVATE mdgauge::library)
