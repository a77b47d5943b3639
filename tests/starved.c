/* Stands in for the GPU with the reference, and runs out of memory once. With STARVED="forces 3" that is at the third
 * call of `forces`. A third word, "abort", makes it give up as FFTW does. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "mdgauge/backend.h"

static bool is_chosen(const char *entry) {
  const char *chosen = getenv("STARVED");
  return chosen && strncmp(chosen, entry, strlen(entry)) == 0 && chosen[strlen(entry)] == ' ';
}

static bool starves(const char *entry) {
  static _Atomic long calls;
  const char *chosen = getenv("STARVED");
  if (!chosen || !is_chosen(entry) || ++calls != strtol(chosen + strlen(entry), NULL, 10)) return false;
  (void)fputs("note: starving\n", stderr);
  if (!strstr(chosen, "abort")) return true;
  errno = ENOMEM;
  abort();
}

#define ENTRIES(X)                                                                                          \
  X(describe_device, (a, b, error), const mdg_options *a, mdg_device *b)                                    \
  X(measure_ceilings, (a, b, error), const mdg_options *a, mdg_ceilings *b)                                 \
  X(create, (a, b, c, error), const mdg_system *a, const mdg_options *b, void **c)                          \
  X(set_state, (h, a, b, error), void *h, const mdg_box *a, const mdg_state *b)                             \
  X(get_state, (h, a, b, error), void *h, mdg_box *a, const mdg_state *b)                                   \
  X(set_owned, (h, a, b, error), void *h, int64_t a, int64_t b)                                             \
  X(update_list, (h, error), void *h)                                                                       \
  X(forces, (h, a, error), void *h, const mdg_outputs *a)                                                   \
  X(leapfrog, (h, error), void *h)                                                                          \
  X(lincs, (h, a, error), void *h, mdg_mat3 *a)                                                             \
  X(settle, (h, a, error), void *h, mdg_mat3 *a)                                                            \
  X(couple, (h, error), void *h)                                                                            \
  X(run, (h, a, error), void *h, int64_t a)                                                                 \
  X(observe, (h, a, error), void *h, mdg_sample *a)                                                         \
  X(visit_pairs, (h, a, b, c, d, error), void *h, const int64_t *a, int64_t b, mdg_pair_visitor c, void *d) \
  X(get_counters, (h, a, error), void *h, mdg_counters *a)                                                  \
  X(list_kernels, (h, a, b, error), void *h, mdg_kernel *a, int32_t *b)                                     \
  X(time_kernels, (h, a, b, c, error), void *h, uint64_t a, int32_t b, double *c)

#define DEFINE(entry, arguments, ...)                                                                 \
  static mdg_status starved_##entry(__VA_ARGS__, mdg_error *error) {                                  \
    if (starves(#entry)) return MDG_FAIL(error, MDG_ERROR_MEMORY, "out of device memory in " #entry); \
    return mdg_ref_backend()->entry arguments;                                                        \
  }
ENTRIES(DEFINE)

static mdg_backend table;

__attribute__((constructor)) static void fill_table(void) {
  table = *mdg_ref_backend();
  table.name = "gpu";
  table.uses_gpu = true;
#define REPLACE(entry, ...) table.entry = starved_##entry;
  ENTRIES(REPLACE)
  /* They take a second to measure. */
  if (!is_chosen("measure_ceilings")) table.measure_ceilings = NULL;
}

/* NOLINTBEGIN(bugprone-reserved-identifier): the linker's --wrap sets the name */
const mdg_backend *__wrap_mdg_gpu_backend(void);
const mdg_backend *__wrap_mdg_gpu_backend(void) { return &table; }
/* NOLINTEND(bugprone-reserved-identifier) */
