/* The names of checks and timings. */
#include <stdlib.h>
#include <string.h>

#include "core/json.h"
#include "core/words.h"
#include "harness/backends/adapter.h"
#include "harness/records/record.h"

/* Appends `separator` and `text`. A slash in the text would start a new part, and a long text would push the later
 * parts out of the name. */
static void append(char name[MDG_NAME_SIZE], const char *separator, const char *text) {
  const size_t start = strlen(name);
  (void)snprintf(name + start, MDG_NAME_SIZE - start, "%s%.255s", separator, text);
  for (char *at = name + start; *at; at++)
    if (*at == '/' && at >= name + start + strlen(separator)) *at = '_';
}

void mdg_record_name(char name[MDG_NAME_SIZE], const char *case_name, int64_t atom_count, const char *part,
                     const mdg_target *target) {
  char atoms[24];
  (void)snprintf(atoms, sizeof atoms, "%lld", (long long)atom_count);
  name[0] = '\0';
  append(name, "", case_name);
  append(name, "-", atoms);
  append(name, "/", part);
  append(name, "/", target->backend->name);
  append(name, "/", mdg_precision_name(target->options.precision));
  for (const mdg_variant *variant = target->backend->variants; variant && variant->key; variant++) {
    const char *value = mdg_chosen_value(&target->options, variant->key);
    if (!*value || mdg_choice_index(variant->values, value) == 0) continue;
    append(name, "/", variant->key);
    append(name, "=", value);
  }
  const char *last_part = mdg_adapter_of(target)->name_part;
  if (last_part) append(name, "/", last_part);
}

/* Copies up to `end`, and returns the start of the next part. */
static const char *take(char part[MDG_NAME_SIZE], const char *start, const char *end) {
  (void)snprintf(part, MDG_NAME_SIZE, "%.*s", (int)(end - start), start);
  return *end ? end + 1 : end;
}

mdg_name_parts mdg_parse_name(const char *name) {
  mdg_name_parts parts;
  const char *at = take(parts.system, name, strchrnul(name, '/'));
  at = take(parts.part, at, strchrnul(at, '/'));
  const char *end = strchrnul(at, '/');
  if (*end) end = strchrnul(end + 1, '/');
  while (*end && end[1 + strcspn(end + 1, "=/")] == '=') end = strchrnul(end + 1, '/');
  at = take(parts.target, at, end);
  (void)take(parts.rest, at, at + strlen(at));

  const char *dash = strrchr(parts.system, '-');
  const bool has_count = dash && dash[1] && dash[1 + strspn(dash + 1, "0123456789")] == '\0';
  parts.atom_count = has_count ? strtoll(dash + 1, NULL, 10) : 0;
  (void)take(parts.case_name, parts.system, has_count ? dash : parts.system + strlen(parts.system));
  return parts;
}

mdg_name_parts mdg_name_in(const json_t *row, const char *key) { return mdg_parse_name(mdg_json_get_text(row, key)); }
