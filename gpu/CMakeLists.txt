add_library(mdgauge_gpu STATIC absent.c)
target_link_libraries(mdgauge_gpu PUBLIC mdgauge_core)
