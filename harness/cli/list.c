/* mdgauge list: one JSON object is built, and the text is made from it. */
#include <string.h>

#include "core/json.h"
#include "harness/cli/command.h"
#include "harness/cli/output.h"
#include "harness/gates/gates.h"
#include "harness/run/choice.h"

/* Appends `item` and gives the list back. If either is NULL, both are released and so is the result NULL, which
 * makes the json_pack that receives it fail. */
static json_t *with(json_t *list, json_t *item) {
  if (json_array_append_new(list, item) == 0) return list;
  json_decref(list);
  return NULL;
}

static json_t *list_sizes(const mdg_builtin *builtin) {
  json_t *sizes = json_array();
  for (const mdg_case_size *size = builtin->sizes; size < builtin->sizes + builtin->size_count; size++) {
    json_t *suites = json_array();
    for (mdg_suite suite = 0; suite < MDG_SUITE_COUNT; suite++)
      if (size->in_suite[suite]) suites = with(suites, json_string(mdg_suite_name(suite)));
    sizes = with(sizes, json_pack("{s:I, s:b, s:o, s:b}", "atoms", (json_int_t)size->atoms, "default",
                                  size == builtin->default_size, "suites", suites, "timed", size->timed));
  }
  return sizes;
}

static json_t *list_cases(const mdg_catalog *catalog) {
  json_t *cases = json_array();
  for (const mdg_builtin *builtin = catalog->cases; builtin < catalog->cases + catalog->count; builtin++)
    cases = with(cases, json_pack("{s:s, s:s, s:o}", "name", builtin->name, "description", builtin->description,
                                  "sizes", list_sizes(builtin)));
  return cases;
}

static json_t *list_gates(void) {
  json_t *gates = json_array();
  for (const mdg_gate *gate = mdg_gates; gate->name; gate++)
    gates = with(gates, json_pack("{s:s, s:s}", "name", gate->name, "description", gate->description));
  return gates;
}

/* Appends the back end's devices. Returns NULL, or why one cannot be used. */
static const char *add_devices(const mdg_backend *backend, json_t **devices, mdg_error *cause) {
  mdg_device device = {.device_count = 1};
  for (int32_t number = 0; backend->describe_device && number < device.device_count; number++) {
    const mdg_options options = {.precision = MDG_DOUBLE, .device = number};
    if (backend->describe_device(&options, &device, cause) != MDG_OK) return cause->message;
    *devices =
        with(*devices, json_pack("{s:s, s:i, s:s, s:i, s:I, s:s, s:s}", "backend", backend->name, "number", number,
                                 "name", device.name, "processors", device.processor_count, "memory_bytes",
                                 (json_int_t)device.memory_bytes, "driver", device.driver, "toolkit", device.toolkit));
  }
  return NULL;
}

/* Only a run loads the user's own library, so whether that is available is not known here. */
static json_t *describe_backend(const mdg_backend *backend, bool is_builtin, json_t **devices) {
  json_t *precisions = json_array(), *variants = json_array();
  for (int p = 0; p < MDG_PRECISION_COUNT; p++)
    if (backend->precisions & (uint32_t)mdg_precisions[p])
      precisions = with(precisions, json_string(mdg_precision_name(mdg_precisions[p])));
  for (const mdg_variant *variant = backend->variants; variant && variant->key; variant++) {
    json_t *values = json_array();
    for (const char *value = variant->values; *value; value += *value == '|') {
      const size_t length = strcspn(value, "|");
      values = with(values, json_stringn(value, length));
      value += length;
    }
    variants = with(variants, json_pack("{s:s, s:o, s:s}", "key", variant->key, "values", values, "description",
                                        variant->description));
  }
  mdg_error cause;
  const size_t earlier = json_array_size(*devices);
  const char *reason = is_builtin ? add_devices(backend, devices, &cause) : NULL;
  json_t *available = is_builtin ? json_boolean(!reason || json_array_size(*devices) > earlier) : json_null();
  return json_pack("{s:s, s:s, s:o, s:o, s:o, s:s*}", "name", backend->name, "description", backend->description,
                   "precisions", precisions, "variants", variants, "available", available, "reason", reason);
}

static long long number_of(const json_t *object, const char *key) {
  return json_integer_value(json_object_get(object, key));
}

static void print_named(const json_t *item) {
  printf("  %-14s %s\n", mdg_json_get_text(item, "name"), mdg_json_get_text(item, "description"));
}

static void print_case(const json_t *item) {
  print_named(item);
  const json_t *sizes = json_object_get(item, "sizes");
  printf("%17satoms:", "");
  for (size_t s = 0; s < json_array_size(sizes); s++) {
    const json_t *size = json_array_get(sizes, s);
    const bool marked = json_array_size(sizes) > 1 && json_is_true(json_object_get(size, "default"));
    printf("%s %lld%s", s ? "," : "", number_of(size, "atoms"), marked ? " (default)" : "");
  }
  putchar('\n');
}

static void print_backend(const json_t *item) {
  print_named(item);
  printf("%17s--precision ", "");
  mdg_print_joined(json_object_get(item, "precisions"), "|");
  MDG_JSON_EACH (variant, json_object_get(item, "variants")) {
    printf("\n%17s--set %s=", "", mdg_json_get_text(variant, "key"));
    mdg_print_joined(json_object_get(variant, "values"), "|");
    printf("\n%19s%s", "", mdg_json_get_text(variant, "description"));
  }
  if (*mdg_json_get_text(item, "reason")) printf("\n%17snot available: %s", "", mdg_json_get_text(item, "reason"));
  putchar('\n');
}

static void print_device(const json_t *item) {
  printf("  %-3s %-10lld %s, %lld processors, %.1f GiB", mdg_json_get_text(item, "backend"), number_of(item, "number"),
         mdg_json_get_text(item, "name"), number_of(item, "processors"),
         (double)number_of(item, "memory_bytes") / (1 << 30));
  if (*mdg_json_get_text(item, "driver")) printf(", driver %s", mdg_json_get_text(item, "driver"));
  putchar('\n');
}

static void print_section(const char *heading, const json_t *items, void (*print_item)(const json_t *item)) {
  puts(heading);
  MDG_JSON_EACH (item, items) print_item(item);
}

static mdg_status run(mdg_call *call, const mdg_arguments *arguments, mdg_error *error) {
  mdg_catalog catalog;
  MDG_TRY(mdg_catalog_read(call->arena, &catalog, error));
  json_t *backends = json_array(), *devices = json_array();
  for (int b = 0; b < MDG_LISTED_BACKEND_COUNT; b++)
    backends = with(backends, describe_backend(mdg_listed_backend(b), b < MDG_BACKEND_COUNT, &devices));
  json_auto_t *all = json_pack("{s:o, s:o, s:o, s:o}", "cases", list_cases(&catalog), "backends", backends, "gates",
                               list_gates(), "devices", devices);
  if (!all || arguments->json) return mdg_print_json(all, error);
  print_section("Cases", json_object_get(all, "cases"), print_case);
  print_section("\nBack ends", backends, print_backend);
  print_section("\nGates", json_object_get(all, "gates"), print_named);
  print_section("\nDevices", devices, print_device);
  return MDG_OK;
}

const mdg_command mdg_list_command = {
    .name = "list",
    .operands = "",
    .summary = "cases, back ends, gates and devices",
    .details = "Lists the built-in cases, the back ends with their variants, the gates, and this machine's devices.",
    .run = run};
