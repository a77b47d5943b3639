/* Changes that keep a file well formed, which changes of single bytes seldom do: an extreme for a number, and in JSON
 * a value of another type. libFuzzer makes the rest. */
#include <ctype.h>
#include <jansson.h>
#include <stdlib.h>
#include <string.h>

#include "core/words.h"

/* Weak, for a build without libFuzzer, which never mutates. */
__attribute__((weak)) size_t LLVMFuzzerMutate(uint8_t *bytes, size_t size, size_t room);
size_t LLVMFuzzerCustomMutator(uint8_t *bytes, size_t size, size_t room, unsigned seed);

static size_t below(size_t count, unsigned *seed) { return (size_t)rand_r(seed) % count; }

static bool is_in_number(uint8_t byte) { return isdigit(byte) || byte == '.' || byte == '-'; }

/* Each of these returns the new size, or 0 if it changed nothing. */

static size_t replace_number(uint8_t *bytes, size_t size, size_t room, unsigned *seed) {
  static const char *const numbers[] = {"0",     "1",      "2",      "-1",     "0.5",        "1000",
                                        "65536", "1e9",    "1e-9",   "1e30",   "1e-30",      "1e155",
                                        "1e308", "-1e308", "1e-308", "5e-324", "2147483647", "9223372036854775807"};
  size_t begin = below(size, seed);
  while (begin < size && !isdigit(bytes[begin])) begin++;
  if (begin == size) return 0;
  size_t end = begin;
  while (begin > 0 && is_in_number(bytes[begin - 1])) begin--;
  while (end < size && (is_in_number(bytes[end]) || bytes[end] == 'e' || bytes[end] == '+')) end++;
  const char *number = numbers[below(MDG_LENGTH_OF(numbers), seed)];
  const size_t length = strlen(number), total = begin + length + size - end;
  if (total > room) return 0;
  memmove(bytes + begin + length, bytes + end, size - end);
  for (size_t n = 0; n < length; n++) bytes[begin + n] = (uint8_t)number[n];
  return total;
}

static void replace_within(json_t *parent, json_t *value, unsigned *seed) {
  const size_t count = json_array_size(parent) + json_object_size(parent), index = below(count, seed);
  void *member = json_object_iter(parent);
  for (size_t n = 0; n < index; n++) member = json_object_iter_next(parent, member);
  json_t *child = member ? json_object_iter_value(member) : json_array_get(parent, index);
  if (json_array_size(child) + json_object_size(child) > 0 && below(5, seed))
    replace_within(child, value, seed);
  else if (member)
    (void)json_object_iter_set(parent, member, value);
  else if (below(2, seed))
    (void)json_array_set(parent, index, value);
  else
    (void)json_array_append_new(parent, json_deep_copy(child));
}

static size_t replace_value(uint8_t *bytes, size_t size, size_t room, unsigned *seed) {
  if (bytes[0] != '{') return 0;
  json_auto_t *root = json_loadb((const char *)bytes, size, 0, NULL);
  json_auto_t *values = json_pack("[n b i f s o [] {} [i] [{}]]", 1, -1, 1e308, "", json_sprintf("%0600d", 1), 1);
  if (json_object_size(root) == 0) return 0;
  replace_within(root, json_array_get(values, below(json_array_size(values), seed)), seed);
  if (json_dumpb(root, NULL, 0, JSON_COMPACT) > room) return 0;
  return json_dumpb(root, (char *)bytes, room, JSON_COMPACT);
}

size_t LLVMFuzzerCustomMutator(uint8_t *bytes, size_t size, size_t room, unsigned seed) {
  size_t changed = 0;
  if (size > 0 && below(3, &seed) == 0) changed = replace_value(bytes, size, room, &seed);
  if (size > 0 && !changed && below(3, &seed) == 0) changed = replace_number(bytes, size, room, &seed);
  return changed ? changed : LLVMFuzzerMutate(bytes, size, room);
}
