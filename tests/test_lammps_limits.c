/* Each limit on LAMMPS input is refused by name, at once and without taking much memory. */
#include <string.h>
#include <sys/resource.h>

#include "core/words.h"
#include "tests/support/check.h"
#include "tests/support/scratch.h"
#include "tests/support/scripts.h"

#define BOX "region box block 0 9 0 9 0 9\ncreate_box 1 box\n"
#define BONDED "atom_style hybrid ellipsoid bond\nread_data data\npair_style gayberne 1 1 1 4\n"

/* A file of `first`, then `count` times `line`, in which each "@" is the line's number and each "<" the one before. */
typedef struct {
  const char *first, *line;
  int count;
  const char *message;
} excess;

static void write_repeated(const char *path, const excess *input) {
  FILE *file = fopen(path, "w");
  assert_that(file && fputs(input->first, file) >= 0);
  for (int n = 1; n <= input->count; n++)
    for (const char *at = input->line; *at; at++)
      assert_that((*at == '@' || *at == '<' ? fprintf(file, "%d", n - (*at == '<')) : fputc(*at, file)) > 0);
  assert_that(fclose(file) == 0);
}

static void assert_limited(const char *path, const excess *inputs, size_t count) {
  MDG_SCOPED_CASE(input);
  for (size_t i = 0; i < count; i++) {
    write_repeated(path, &inputs[i]);
    assert_fails(test_read_path("in", NULL, &input), MDG_ERROR_INPUT, inputs[i].message);
  }
}

static long peak_kib(void) {
  struct rusage usage;
  assert_that(getrusage(RUSAGE_SELF, &usage) == 0);
  return usage.ru_maxrss;
}

/* This comes first, while the process's peak of memory is still low. */
static void headers_allocate_nothing(void **state) {
  (void)state;
  static const excess inputs[] = {
      {"\n1000000000000 atoms\n", "", 0, "data:2: atoms must be a whole number from 0 to 2147483647"},
      {"\n1000000000000 ellipsoids\n", "", 0, "data:2: ellipsoids must be a whole number from 0 to 2147483647"},
      {"\n1000000000000 atom types\n", "", 0, "data:2: atom types must be a whole number from 0 to 1024"},
      {"\n1000000000000 bond types\n", "", 0, "data:2: bond types must be a whole number from 0 to 1024"},
      {"\n2147483647 atoms\n1 atom types\nAtoms\n1 1 0 0 0 0 1 0\n", "", 0, "ends after 1 of its 2147483647 rows"},
      {"\n2147483647 ellipsoids\n1 atom types\nEllipsoids\n", "", 0, "ends after 0 of its 2147483647 rows"},
      {"\n1000000000000 bonds\n1 atom types\nBonds\n", "", 0, "ends after 0 of its 1000000000000 rows"},
  };
  test_write("in", BONDED);
  const long before = peak_kib();
  assert_limited("data", inputs, MDG_LENGTH_OF(inputs));
  assert_that(peak_kib() - before < 8192);
}

static void text_that_is_not_lines(void **state) {
  (void)state;
  MDG_SCOPED_CASE(input);
  assert_fails(test_read_path(".", NULL, &input), MDG_ERROR_INPUT, "cannot read");
  assert_fails(test_read_path("absent", NULL, &input), MDG_ERROR_INPUT, "absent: cannot open");
  assert_fails(test_read_path("/proc/self/cmdline", NULL, &input), MDG_ERROR_INPUT, "cmdline:1: a NUL byte");
  static const excess inputs[] = {
      {"#", "x", MDG_MAX_LINE_BYTES, "in:1: the line is over"},
      {"", "xxxxxxxx&\n", MDG_MAX_LINE_BYTES / 4, "in:1: the line is over"},
  };
  assert_limited("in", inputs, MDG_LENGTH_OF(inputs));
}

static void expansion(void **state) {
  (void)state;
  static const excess inputs[] = {
      {"variable a string x\n", "variable a string $a$a\n", 60, "in:21: the line is over"},
      {"if ", "(", 100000, "over 200 deep"},
      {"variable a0 equal 1\n", "variable a@ equal v_a<+v_a<\ntimestep ${a@}\n", 60, "expand to over 100000 terms"},
      {"variable a string x\n", "if \"@ > 19\" then \"variable b string $a\" else \"variable a string $a$a\"\n", 999,
       "expand the script past 32 MiB and 32 times its size"},
      {"include in\n", "", 0, "in:1: include: nested more than 16 deep"},
      {"label a\nif 1 then 'jump SELF a'\n", "", 0, "in:2: if: more than 100000 included files, jumps and"},
      {"region r0 sphere 0 0 0 1\n", "region r@ union 2 r< r<\n", 60, "in:14: region: with their own, its parts"},
  };
  assert_limited("in", inputs, MDG_LENGTH_OF(inputs));

  write_repeated("long", &(excess){"", "log ................................................................\n", 999});
  write_repeated("many", &(excess){"", "include long\n", 99});
  assert_limited("in", &(excess){"", "include many\n", 99, "expand the script past 32 MiB"}, 1);
}

static void numbers_of_things(void **state) {
  (void)state;
  static const excess inputs[] = {
      {"", "variable @ index 1\n", 100001, "in:100001: variable: more than 100000 are defined"},
      {BOX, "group g@ empty\n", 32, "in:34: group: there are more than 32 groups"},
      {"region b block 0 9 0 9 0 9\ncreate_box 65 b\npair_style sw\npair_coeff * * in", " E@", 65, "than 64 elements"},
  };
  assert_limited("in", inputs, MDG_LENGTH_OF(inputs));

  test_write("in", BONDED "pair_coeff * * 1 1 1 1 1 1 1 1\n");
  static const excess bonds = {
      "\n2 atoms\n1 atom types\n5001 bonds\n1 bond types\nAtoms\n1 1 0 0 0 0 1 0\n"
      "2 1 0.3 0 0 0 1 0\nBonds\n",
      "@ 1 1 2\n", 5001, "data:9: over 10000 paths of up to three bonds start at atom 1"};
  assert_limited("data", &bonds, 1);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      test_in_scratch(headers_allocate_nothing),
      test_in_scratch(text_that_is_not_lines),
      test_in_scratch(expansion),
      test_in_scratch(numbers_of_things),
  };
  return cmocka_run_group_tests(tests, NULL, NULL) != 0;
}
