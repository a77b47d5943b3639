#include "harness/api/entry.h"

#include <omp.h>
#include <string.h>

#include "core/build.h"
#include "harness/run/limits.h"

/* That of the first release. */
static const size_t LEAST_REQUEST_SIZE = offsetof(mdg_request, show_context) + sizeof(void *);

const char *mdg_version(void) { return mdg_build.version; }

void mdg_default_request(mdg_request *request, size_t size) {
  static const mdg_request defaults = {.plugin_timeout = MDG_DEFAULT_PLUGIN_TIMEOUT,
                                       .seed = MDG_DEFAULT_SEED,
                                       .time_limit = MDG_DEFAULT_TIME_LIMIT,
                                       .shrink_folder = MDG_DEFAULT_SHRINK_FOLDER,
                                       .threshold = MDG_DEFAULT_THRESHOLD_PERCENT};
  memset(request, 0, size);
  memcpy(request, &defaults, size < sizeof defaults ? size : sizeof defaults);
  request->size = (uint32_t)size;
}

static mdg_status check_range(const char *member, double value, double least, double most, mdg_error *error) {
  if (value >= least && value <= most) return MDG_OK;
  return MDG_FAIL(error, MDG_ERROR_INPUT, "the request's `%s`, %g, is not from %g to %g", member, value, least, most);
}

#define CHECK_RANGE(member, ...) MDG_TRY(check_range(#member, (double)request->member, __VA_ARGS__, error))

static mdg_status check_numbers(const mdg_request *request, mdg_error *error) {
  CHECK_RANGE(task, MDG_CHECK, MDG_FULL_SUITE);
  CHECK_RANGE(device, MDG_DEVICE_RANGE);
  CHECK_RANGE(plugin_timeout, MDG_PLUGIN_TIMEOUT_RANGE);
  CHECK_RANGE(seed, MDG_SEED_RANGE);
  CHECK_RANGE(time_limit, MDG_TIME_LIMIT_RANGE);
  CHECK_RANGE(threshold, MDG_THRESHOLD_RANGE);
  if (request->replicate) CHECK_RANGE(replicate, MDG_ATOMS_RANGE);
  if (request->threads) CHECK_RANGE(threads, MDG_THREADS_RANGE);
  if (request->energy_steps) CHECK_RANGE(energy_steps, MDG_ENERGY_STEPS_RANGE);
  if (request->jobs) CHECK_RANGE(jobs, MDG_JOBS_RANGE);
  if (request->processes) CHECK_RANGE(processes, MDG_PROCESSES_RANGE);
  for (int64_t s = 0; s < request->sizes.count; s++)
    MDG_TRY(check_range("sizes", (double)request->sizes.at[s], MDG_ATOMS_RANGE, error));
  return MDG_OK;
}

static bool is_list(const void *items, int64_t count) {
  return count == 0 || (items && count > 0 && count < INT32_MAX);
}

static bool are_names(mdg_names names) {
  if (!is_list(names.at, names.count)) return false;
  for (int64_t n = 0; n < names.count; n++)
    if (!names.at[n]) return false;
  return true;
}

static bool are_settings(mdg_settings settings) {
  if (!is_list(settings.at, settings.count)) return false;
  for (int64_t n = 0; n < settings.count; n++)
    if (!settings.at[n].key || !settings.at[n].value) return false;
  return true;
}

/* NULL if there is none. */
static const char *faulty_list(const mdg_request *request) {
  if (!are_names(request->cases)) return "cases";
  if (!is_list(request->sizes.at, request->sizes.count)) return "sizes";
  if (!are_settings(request->variables)) return "variables";
  if (!are_settings(request->overrides)) return "overrides";
  if (!are_names(request->backends)) return "backends";
  if (!are_settings(request->variants)) return "variants";
  return are_names(request->gates) ? NULL : "gates";
}

mdg_status mdg_take_request(const mdg_request *given, mdg_request *request, mdg_error *error) {
  mdg_default_request(request, sizeof *request);
  if (!given) return MDG_OK;
  if (given->size < LEAST_REQUEST_SIZE)
    return MDG_FAIL(error, MDG_ERROR_INPUT, "the request's size is %u; start it from mdg_default_request", given->size);
  if (given->size > sizeof *request)
    return MDG_FAIL(error, MDG_ERROR_INPUT, "the request is for a newer mdgauge than this, %s", mdg_version());
  memcpy(request, given, given->size);
  if (!request->shrink_folder) request->shrink_folder = MDG_DEFAULT_SHRINK_FOLDER;
  const char *list = faulty_list(request);
  if (list) return MDG_FAIL(error, MDG_ERROR_INPUT, "the request's `%s` has a NULL, or a count out of range", list);
  return check_numbers(request, error);
}

mdg_caller mdg_enter(int64_t threads) {
  const mdg_caller caller = {.locale = uselocale(newlocale(LC_ALL_MASK, "C", NULL)),
                             .gsl_handler = gsl_set_error_handler_off(),
                             .threads = threads ? omp_get_max_threads() : 0};
  if (threads) omp_set_num_threads((int)threads);
  return caller;
}

void mdg_leave(const mdg_caller *caller) {
  if (caller->threads) omp_set_num_threads(caller->threads);
  (void)gsl_set_error_handler(caller->gsl_handler);
  locale_t own = uselocale(caller->locale);
  if (own != caller->locale) freelocale(own);
}
