/* Fuzz targets. Each works in the current folder, which fuzz.py has filled with valid companion files, and aborts when
 * a parser breaks a promise. docs/fuzzing.md says what each reaches. */
#ifndef MDG_TESTS_FUZZ_FUZZ_H
#define MDG_TESTS_FUZZ_FUZZ_H

#include <stddef.h>

#include "harness/model/case.h"

/* Where calls under test write their message. */
extern mdg_error fuzz_error;

_Noreturn void fuzz_fail(const char *promise);

/* Whether the call succeeded. If not, it must have refused its input with a message that starts with a file's name. */
bool fuzz_accepted(mdg_status status);

/* Each target reads the input from `path`, and says whether it was accepted. */
typedef bool fuzz_target(const char *path);
fuzz_target fuzz_script, fuzz_drive, fuzz_data, fuzz_sw, fuzz_eam, fuzz_tersoff, fuzz_mdp, fuzz_conf, fuzz_top,
    fuzz_ndx, fuzz_dump, fuzz_trr, fuzz_tpr, fuzz_record;

/* libFuzzer's entries. The target is named by $MDGAUGE_FUZZ_TARGET. */
int LLVMFuzzerInitialize(int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

/* The same, which says whether the input was accepted. */
bool fuzz_one(const void *bytes, size_t size);

#endif
