# Warnings and sanitizers for the C sources.
add_compile_definitions($<$<COMPILE_LANGUAGE:C>:_GNU_SOURCE>)

set(c_flags -Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wno-sign-conversion -Wstrict-prototypes -Wmissing-prototypes
            -Wno-missing-field-initializers -Wformat=2 -Wno-format-truncation -Wundef -Wvla -Wwrite-strings
            # Nothing reads errno after a libm call, and keeping it stops sqrt from being inlined.
            -fno-math-errno)
if(MDGAUGE_WERROR)
  list(APPEND c_flags -Werror)
endif()
if(MDGAUGE_SANITIZE)
  set(sanitizers -fsanitize=address,undefined,float-cast-overflow -fno-sanitize-recover=all)
  list(APPEND c_flags ${sanitizers} -fno-omit-frame-pointer)
  add_link_options(${sanitizers})
endif()
add_compile_options("$<$<COMPILE_LANGUAGE:C>:${c_flags}>")
