# One program holds every target. Without libFuzzer it replays files.
add_executable(fuzz entry.c cases.c drive.c record.c mutate.c)
set_target_properties(fuzz PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
target_link_libraries(fuzz PRIVATE mdgauge_harness mdgauge_ref mdgauge_gpu)
target_link_options(fuzz PRIVATE LINKER:--wrap=mdg_text_open,--wrap=mdg_tpr_run_dump
                                 LINKER:--wrap=mdg_mirror_bring,--wrap=mdg_mirror_bring_latest)
if(MDGAUGE_FUZZ)
  # Only the harness guides the search: counting the kernels' branches would slow it and find no parser's.
  foreach(layer core model engines records report verify)
    target_compile_options(mdgauge_${layer} PRIVATE -fsanitize=fuzzer-no-link)
  endforeach()
  target_compile_definitions(mdgauge_core PUBLIC MDG_MAX_ATOMS=10000 MDG_LMP_MAX_NESTED=1000 MDG_LMP_MAX_RELAXATION=0)
  target_link_options(fuzz PRIVATE -fsanitize=fuzzer)
else()
  target_sources(fuzz PRIVATE replay.c)
  mdgauge_test(fuzz/replay cpu ${Python3_EXECUTABLE} ${CMAKE_CURRENT_SOURCE_DIR}/fuzz.py ${PROJECT_BINARY_DIR} --replay)
endif()
