/* Writing results to standard output. */
#ifndef MDG_HARNESS_CLI_OUTPUT_H
#define MDG_HARNESS_CLI_OUTPUT_H

#include <jansson.h>

#include "mdgauge/backend.h"

/* Fails if anything written so far was lost. */
mdg_status mdg_flush_output(mdg_error *error);

/* A NULL value, which is how Jansson reports a failure to build one, is an error. Reals get 15 digits. */
mdg_status mdg_print_json(const json_t *value, mdg_error *error);

void mdg_print_joined(const json_t *words, const char *separator);

/* Each check's value, each error and each median, as a measurement for CDash. */
void mdg_print_measurements(const json_t *record);

/* Each is the number of its doubles. */
typedef enum { MDG_SCALAR = 1, MDG_VECTOR = 3, MDG_QUATERNION = 4, MDG_MATRIX = 9 } mdg_shape;

/* These print the next member of a JSON object. NULL stands for zeros. */
void mdg_print_item(const char *key, const void *item, mdg_shape shape);
void mdg_print_items(const char *key, const void *items, mdg_shape shape, int64_t count);
/* The ids, and each of the outputs. */
void mdg_print_outputs(const mdg_system *system, const mdg_outputs *outputs);

#endif
