# The man page, which the program prints from its own tables. Included, this file runs itself as a script after each link.
if(NOT CMAKE_SCRIPT_MODE_FILE)
  set(man_page ${PROJECT_BINARY_DIR}/mdgauge.1)
  add_custom_command(TARGET mdgauge POST_BUILD BYPRODUCTS ${man_page} VERBATIM
    COMMAND ${CMAKE_COMMAND} "-Demulator=${CMAKE_CROSSCOMPILING_EMULATOR}" -Dprogram=$<TARGET_FILE:mdgauge>
            -Doutput=${man_page} -P ${CMAKE_CURRENT_LIST_FILE})
  install(FILES ${man_page} DESTINATION share/man/man1 OPTIONAL)
  return()
endif()

# A program that is built for another machine is no reason to fail the build.
execute_process(COMMAND ${emulator} ${program} man-page OUTPUT_FILE ${output} RESULT_VARIABLE status)
if(NOT status EQUAL 0)
  file(REMOVE ${output})
  message(WARNING "There will be no man page: mdgauge does not run here (${status}). "
                  "In a cross-build, set CMAKE_CROSSCOMPILING_EMULATOR.")
endif()
