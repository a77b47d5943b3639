/* Reading ten times the input takes about ten times the time and memory. Prints both. */
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "core/words.h"
#include "tests/support/check.h"
#include "tests/support/scratch.h"
#include "tests/support/scripts.h"

#define BOX "region box block 0 1e6 0 9 0 9\ncreate_box 1 box\nmass 1 1\npair_style zero 1\npair_coeff * *\n"

/* A sort and the caches add to ten; a path that is quadratic would give a hundred. */
static const double most_time_growth = 25, most_memory_growth = 12;

typedef struct {
  const char *name;
  void (*write)(FILE *file, long count); /* the script, and any file that it names */
  long count;
} workload;

/* Row n of each section is of another atom: the stride is a prime that does not divide the count. */
static long shuffled(long n, long count, long stride) { return n * stride % count; }
static long id_of(long atom) { return 3 * atom + 1; }

/* Chains of eight ellipsoids, with gaps in their ids. */
static void write_data(FILE *script, long count) {
  (void)fputs(
      "atom_style hybrid ellipsoid bond\nread_data data\npair_style gayberne 1 1 2 4\n"
      "pair_coeff * * 1 1 1 1 0.2 0 0 0\nfix 1 all nve/asphere\n",
      script);
  FILE *file = fopen("data", "w");
  assert_that(file);
  (void)fprintf(file, "title\n%ld atoms\n%ld ellipsoids\n%ld bonds\n1 atom types\n1 bond types\n", count, count,
                count / 8 * 7);
  (void)fprintf(file, "0 256 xlo xhi\n0 256 ylo yhi\n0 %ld zlo zhi\nAtoms\n", count / 2048 + 4);
  for (long n = 0; n < count; n++) {
    const long i = shuffled(n, count, 100003);
    (void)fprintf(file, "%ld 1 %ld.25 %ld.5 %ld.75 1 1.5 %ld\n", id_of(i), i % 64 * 4, i / 64 % 64 * 4, i / 4096 * 2,
                  i / 8 + 1);
  }
  (void)fputs("Velocities\n", file);
  for (long n = 0; n < count; n++) (void)fprintf(file, "%ld 0.1 0.2 0.3 0 0 1\n", id_of(shuffled(n, count, 70001)));
  (void)fputs("Ellipsoids\n", file);
  for (long n = 0; n < count; n++) (void)fprintf(file, "%ld 1 1 3 1 0.5 0 0\n", id_of(shuffled(n, count, 50021)));
  (void)fputs("Bonds\n", file);
  for (long n = 0; n < count; n++) {
    const long i = shuffled(n, count, 30011);
    if (i % 8) (void)fprintf(file, "%ld 1 %ld %ld\n", n + 1, id_of(i - 1), id_of(i));
  }
  assert_that(fclose(file) == 0);
}

static void write_script(FILE *script, long count) {
  (void)fputs(BOX, script);
  for (long n = 1; n <= count; n++)
    (void)fprintf(script,
                  "variable x%ld equal %ld*2\nregion r%ld sphere ${x%ld} 4 4 0.5\ncreate_atoms 1 random 1 %ld r%ld\n"
                  "set atom %ld vx v_x%ld\ngroup g id %ld\n",
                  n, n, n, n, n, n, n, n / 2 + 1, n);
}

static void write_loop(FILE *script, long count) {
  (void)fputs(BOX, script);
  for (long n = 0; n < count; n++) (void)fputs("thermo 10\n", script);
  (void)fprintf(script, "variable i loop %ld\nlabel a\ncreate_atoms 1 single $i 1 1\nnext i\njump SELF a\n", count);
}

static void write_potential(FILE *script, long count) {
  (void)fputs(BOX "create_atoms 1 single 1 1 1\npair_style sw\npair_coeff * * many.sw E0\n", script);
  FILE *file = fopen("many.sw", "w");
  assert_that(file);
  for (long n = 0; n < count; n++) (void)fprintf(file, "E%ld E0 E0" TEST_SW_NUMBERS, n);
  assert_that(fclose(file) == 0);
}

typedef struct {
  double seconds, mib;
} cost;

/* Each read has a process of its own, for its peak of memory. A short one is timed again, for the least. */
static cost measure(const workload *work, long count) {
  FILE *script = fopen("in", "w");
  assert_that(script);
  work->write(script, count);
  assert_that(fclose(script) == 0);
  cost least = {INFINITY, 0};
  for (int repeat = 0; repeat == 0 || (repeat < 3 && least.seconds < 2); repeat++) {
    const pid_t child = fork();
    if (child == 0) _exit(test_read_path("in", NULL, &(mdg_case){0}) != MDG_OK && fputs(test_error.message, stderr));
    int status;
    struct rusage usage;
    assert_that(child > 0 && wait4(child, &status, 0, &usage) == child && status == 0);
    const double seconds = (double)(usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) +
                           1e-6 * (double)(usage.ru_utime.tv_usec + usage.ru_stime.tv_usec);
    least = (cost){fmin(least.seconds, seconds), (double)usage.ru_maxrss / 1024};
  }
  print_message("%s, %ld: %.3f s, %.0f MiB\n", work->name, count, least.seconds, least.mib);
  return least;
}

static void ten_times_the_input(void **state) {
  (void)state;
  static const workload workloads[] = {
      {"atoms in a data file", write_data, 262144},
      {"variables and regions, five lines each", write_script, 9000},
      {"turns of a loop, after as many lines", write_loop, 9000},
      {"entries of a potential", write_potential, 26214},
  };
  for (size_t i = 0; i < MDG_LENGTH_OF(workloads); i++) {
    const cost usual = measure(&workloads[i], workloads[i].count);
    const cost large = measure(&workloads[i], 10 * workloads[i].count);
    assert_that(large.seconds <= most_time_growth * usual.seconds);
    assert_that(large.mib <= most_memory_growth * usual.mib);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {test_in_scratch(ten_times_the_input)};
  return cmocka_run_group_tests(tests, NULL, NULL) != 0;
}
