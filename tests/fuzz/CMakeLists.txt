# One program holds every target. Without libFuzzer it replays files.
add_executable(fuzz entry.c cases.c record.c mutate.c)
set_target_properties(fuzz PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
target_link_libraries(fuzz PRIVATE mdgauge_harness mdgauge_ref mdgauge_gpu)
target_link_options(fuzz PRIVATE LINKER:--wrap=mdg_text_open)
if(MDGAUGE_FUZZ)
  # Only the harness guides the search: counting the kernels' branches would slow it and find no parser's.
  target_compile_options(mdgauge_harness PRIVATE -fsanitize=fuzzer-no-link)
  target_compile_definitions(mdgauge_core PUBLIC MDG_MAX_ATOMS=10000 MDG_LMP_MAX_NESTED=1000)
  target_link_options(fuzz PRIVATE -fsanitize=fuzzer)
else()
  target_sources(fuzz PRIVATE replay.c)
  mdgauge_test(fuzz/replay cpu ${Python3_EXECUTABLE} ${CMAKE_CURRENT_SOURCE_DIR}/fuzz.py ${PROJECT_BINARY_DIR} --replay)
endif()
