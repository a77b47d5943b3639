# find_package(mdgauge) gives the program mdgauge::mdgauge, the headers mdgauge::plugin, and mdgauge_add_gates().
include("${CMAKE_CURRENT_LIST_DIR}/mdgauge-targets.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/mdgauge-add-gates.cmake")
