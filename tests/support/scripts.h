/* Reading input that a test writes into its scratch folder. */
#ifndef MDG_TESTS_SUPPORT_SCRIPTS_H
#define MDG_TESTS_SUPPORT_SCRIPTS_H

#include "harness/engines/catalog.h"

/* The numbers of one entry of a .sw file: silicon's. */
#define TEST_SW_NUMBERS " 2.1683 2.0951 1.8 21 1.2 -0.333333333333 7.049556277 0.6022245584 4 0 0\n"

/* The notes of the last read, one a line. */
extern char test_notes[4096];

void test_write(const char *path, const char *text);

/* Frees `result`, and reads into it again. */
mdg_status test_read_path(const char *path, const mdg_setting *variable, mdg_case *result);

/* The same for a case of any kind. */
mdg_status test_load(mdg_case_request request, mdg_case *result);

/* Saves the script as "in" and reads it. */
mdg_status test_read_script(const char *script, mdg_case *result);

#endif
