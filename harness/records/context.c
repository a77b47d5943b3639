/* A record's context: when, on what and from which sources it was made. */
#include <sys/utsname.h>
#include <time.h>
#include <unistd.h>

#include "core/build.h"
#include "core/json.h"
#include "harness/records/record.h"

static json_t *if_known(double value) { return value > 0 ? mdg_json_rounded(value, 6) : json_null(); }

static json_t *date_now(void) {
  const time_t now = time(NULL);
  struct tm utc;
  char date[32] = "";
  if (gmtime_r(&now, &utc)) (void)strftime(date, sizeof date, "%Y-%m-%dT%H:%M:%S+00:00", &utc);
  return mdg_json_text(date);
}

static json_t *operating_system(void) {
  struct utsname host;
  if (uname(&host) != 0) return json_null();
  char text[256];
  (void)snprintf(text, sizeof text, "%s %s %s", host.sysname, host.release, host.machine);
  return mdg_json_text(text);
}

/* Jansson's integers are signed. */
static json_t *seed_value(uint64_t seed) {
  return seed <= INT64_MAX ? json_integer((json_int_t)seed) : json_sprintf("%llu", (unsigned long long)seed);
}

typedef struct {
  const char *key;
  json_t *value;
} member;

/* Takes over every value, even after a failure. The list ends with a NULL key. */
static mdg_status set_all(json_t *object, const member *members, mdg_error *error) {
  mdg_status status = MDG_OK;
  for (; members->key; members++)
    if (mdg_json_set(object, members->key, members->value, error) != MDG_OK) status = MDG_ERROR_MEMORY;
  return status;
}

static mdg_status fill_context(json_t *context, uint64_t seed, mdg_error *error) {
  mdg_device cpu;
  MDG_TRY(mdg_ref_backend()->describe_device(&(mdg_options){.precision = MDG_DOUBLE}, &cpu, error));
  const member members[] = {{"format_version", json_integer(MDG_RECORD_FORMAT_VERSION)},
                            {"date", date_now()},
                            {"version", mdg_json_text(mdg_build.version)},
                            {"commit", mdg_json_text(mdg_build.commit)},
                            {"dirty", *mdg_build.commit ? json_boolean(mdg_build.dirty) : json_null()},
                            {"kernel_hash", mdg_json_text(mdg_build.kernel_hash)},
                            {"seed", seed_value(seed)},
                            {"gpu", json_null()},
                            {"driver", json_null()},
                            {"toolkit", json_null()},
                            {"cpu", mdg_json_text(cpu.name)},
                            {"num_cpus", json_integer(sysconf(_SC_NPROCESSORS_ONLN))},
                            {"mhz_per_cpu", json_integer((json_int_t)cpu.clock_mhz)},
                            {"os", operating_system()},
                            {"build_type", mdg_json_text(mdg_build.build_type)},
                            {"compiler", mdg_json_text(mdg_build.compiler)},
                            {"flags", mdg_json_text(mdg_build.flags)},
                            {"cuda_compiler", mdg_json_text(mdg_build.cuda_compiler)},
                            {"cuda_flags", mdg_json_text(mdg_build.cuda_flags)},
                            {"devices", json_array()},
                            {NULL, NULL}};
  return set_all(context, members, error);
}

mdg_status mdg_record_new(uint64_t seed, json_t **record, mdg_error *error) {
  json_auto_t *fresh = json_pack("{s{} s[] s[] s[]}", "context", "checks", "benchmarks", "series");
  MDG_TRY(fill_context(json_object_get(fresh, "context"), seed, error));
  *record = json_incref(fresh);
  return MDG_OK;
}

static bool have_same(const json_t *a, const json_t *b, const char *key) {
  return json_equal(json_object_get(a, key), json_object_get(b, key));
}

json_t *mdg_find_device(const json_t *devices, const json_t *device, bool on_same_hardware) {
  MDG_JSON_EACH (known, devices) {
    if (!have_same(known, device, "backend") || !have_same(known, device, "precision")) continue;
    if (!on_same_hardware || (have_same(known, device, "name") && have_same(known, device, "processors"))) return known;
  }
  return NULL;
}

static mdg_status describe(json_t *entry, const mdg_target *target, const mdg_device *device,
                           const mdg_ceilings *ceilings, mdg_error *error) {
  const member members[] = {{"backend", mdg_json_text(target->backend->name)},
                            {"precision", mdg_json_text(mdg_precision_name(target->options.precision))},
                            {"name", mdg_json_text(device->name)},
                            {"is_gpu", json_boolean(target->backend->uses_gpu)},
                            {"processors", json_integer(device->processor_count)},
                            {"memory_bytes", json_integer(device->memory_bytes)},
                            {"clock_mhz", if_known(device->clock_mhz)},
                            {"max_clock_mhz", if_known(device->max_clock_mhz)},
                            {"memory_clock_mhz", if_known(device->memory_clock_mhz)},
                            {"throttled", json_boolean(device->throttled)},
                            {NULL, NULL}};
  MDG_TRY(set_all(entry, members, error));
  if (!ceilings) return MDG_OK;
  MDG_TRY(mdg_json_set(entry, "bytes_per_second", if_known(ceilings->bytes_per_second), error));
  return mdg_json_set(entry, "flops", if_known(ceilings->flops), error);
}

mdg_status mdg_record_add_device(json_t *record, const mdg_target *target, const mdg_device *device,
                                 const mdg_ceilings *ceilings, mdg_error *error) {
  json_t *context = json_object_get(record, "context"), *devices = json_object_get(context, "devices");
  if (target->backend->uses_gpu) {
    MDG_TRY(mdg_json_set(context, "gpu", mdg_json_text(device->name), error));
    MDG_TRY(mdg_json_set(context, "driver", mdg_json_text(device->driver), error));
    MDG_TRY(mdg_json_set(context, "toolkit", mdg_json_text(device->toolkit), error));
  }
  json_auto_t *entry = json_object();
  MDG_TRY(describe(entry, target, device, ceilings, error));
  json_t *known = mdg_find_device(devices, entry, true);
  return known ? mdg_json_status(json_object_update(known, entry), error)
               : mdg_json_append(devices, json_incref(entry), error);
}

json_t *mdg_in_context(const json_t *record, const char *key) {
  return json_object_get(json_object_get(record, "context"), key);
}

const char *mdg_context_text(const json_t *record, const char *key) {
  return mdg_json_get_text(json_object_get(record, "context"), key);
}

mdg_status mdg_record_measure_device(json_t *record, const mdg_target *target, mdg_device *device,
                                     mdg_ceilings *ceilings, mdg_error *error) {
  const mdg_backend *backend = target->backend;
  if (!backend->describe_device) return MDG_OK;
  if (!backend->measure_ceilings) ceilings = NULL;
  if (ceilings) MDG_TRY(backend->measure_ceilings(&target->options, ceilings, error));
  MDG_TRY(backend->describe_device(&target->options, device, error));
  return mdg_record_add_device(record, target, device, ceilings, error);
}
