/* The terminal report and the page, from a made-up record whose numbers are easy to check. */
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/files.h"
#include "harness/records/record.h"
#include "harness/report/report.h"
#include "tests/support/check.h"
#include "tests/support/scratch.h"

#define COUNT(array) (sizeof(array) / sizeof *(array))

static const mdg_backend cpu = {.name = "ref"}, card = {.name = "gpu", .uses_gpu = true};

static const struct {
  mdg_target target;
  mdg_device device;
  double latency, atom_time, error; /* a step takes latency + atoms * atom_time microseconds */
} runs[] = {{{&cpu, {.precision = MDG_DOUBLE}}, {.name = "Test CPU", .processor_count = 16}, 0, 0.1, 1e-15},
            {{&card, {.precision = MDG_MIXED}}, {.name = "Test GPU 80GB HBM3"}, 10, 2.5e-4, 2e-6},
            {{&card, {.precision = MDG_DOUBLE}}, {.name = "Test GPU 80GB HBM3"}, 12, 6e-4, 4e-15}};

static void add_check(json_t *record, const char *name, mdg_verdict verdict, const char *reason, json_t *details) {
  assert_ok(mdg_record_add_check(record, &(mdg_check){name, verdict, 0.25, 0.125, reason, details}, &test_error));
}

static void add_checks(json_t *record, const char *system, int64_t atoms, size_t run) {
  static const char *const gates[] = {"forces", "pairs", "gradient", "invariance", "energy", "known"};
  enum { POINTS = 40 };
  char name[MDG_NAME_SIZE];
  double time[POINTS], energy[POINTS], size[POINTS], share[POINTS];
  for (int i = 0; i < POINTS; i++) {
    time[i] = 0.05 * i;
    energy[i] = 3e-4 / sqrt((double)atoms) * (sin(0.9 * i) + 0.01 * i * (double)run);
    share[i] = pow((double)atoms, -i / (POINTS - 1.0));
    size[i] = runs[run].error * sqrt(-log(share[i]));
  }
  json_auto_t *details = json_pack("{sf}", "rms_error", runs[run].error);
  for (size_t g = 0; g < COUNT(gates); g++) {
    mdg_record_name(name, system, atoms, gates[g], &runs[run].target);
    const bool skipped = g == 5 && atoms < 100;
    add_check(record, name, skipped ? MDG_SKIP : MDG_PASS, skipped ? "no stored answer" : NULL, g ? NULL : details);
    const mdg_series errors = {name, "force_error", "force error / RMS force", "share of atoms", POINTS, size, share};
    const mdg_series drift = {name,   "energy", "time (ps)", "total energy per atom, less its start (eV)",
                              POINTS, time,     energy};
    if (g == 0 || g == 4) assert_ok(mdg_record_add_series(record, g ? &drift : &errors, &test_error));
  }
}

static void add_timings(json_t *record, const char *system, int64_t atoms, size_t run) {
  static const struct {
    const char *name, *stage; /* a stage has no stage */
    double share;
  } parts[] = {{"step", NULL, 1},
               {"forces", NULL, 0.7},
               {"list", NULL, 0.2},
               {"leapfrog", NULL, 0.1},
               {"bin_atoms", "list", 0.02},
               {"search_cells", "list", 0.18},
               {"sw_filter", "forces", 0.2},
               {"sw_three_body", "forces", 0.5},
               {"advance", "leapfrog", 0.1}};
  for (size_t p = 0; p < COUNT(parts); p++) {
    char name[MDG_NAME_SIZE];
    mdg_record_name(name, system, atoms, parts[p].name, &runs[run].target);
    const double median = 1e-6 * parts[p].share * (runs[run].latency + runs[run].atom_time * (double)atoms);
    const double seconds[] = {0.96 * median, median, 1.04 * median};
    json_auto_t *counters = json_pack("{ss ss* sf ss}", "kind", parts[p].stage ? "kernel" : "stage", "stage",
                                      parts[p].stage, "ceiling_share", 0.42, "ceiling", "bandwidth");
    if (p == 0) json_object_set_new(counters, "host_bytes_per_atom", json_real(321));
    assert_ok(mdg_record_add_timing(record, &(mdg_timing){name, 100, 16, 3, seconds, seconds, counters}, &test_error));
  }
}

/* With one run it is a record without a GPU. */
static json_t *made_up_record(size_t run_count) {
  static const char *const small[] = {
      "lone-atom",  "dimer", "cluster", "narrow-box", "sparse-octahedron", "two-element-triclinic",
      "null-types", "slab",  "two-body"};
  json_t *record = NULL;
  assert_ok(mdg_record_new(1, &record, &test_error));
  for (size_t run = 0; run < run_count; run++) {
    assert_ok(mdg_record_add_device(record, &runs[run].target, &runs[run].device, NULL, &test_error));
    for (size_t c = 0; c < COUNT(small); c++) add_checks(record, small[c], (int64_t)1 << c, run);
    for (int64_t atoms = 32768; atoms <= 2097152; atoms *= 8) {
      add_checks(record, "silicon", atoms, run);
      add_timings(record, "silicon", atoms, run);
    }
  }
  return record;
}

static mdg_status write_text_report(FILE *stream, const void *record, mdg_error *error) {
  return mdg_report_text(record, stream, error);
}

static char *contents(mdg_arena *arena, const char *path) {
  char *text = NULL;
  int64_t size = 0;
  assert_ok(mdg_read_file(arena, path, &text, &size, &test_error));
  return text;
}

static char *text_report(mdg_arena *arena, const json_t *record) {
  assert_ok(mdg_write_file("report.txt", write_text_report, record, &test_error));
  return contents(arena, "report.txt");
}

static const char *page_of(mdg_arena *arena, json_t *const *records, int32_t count, const mdg_log *log) {
  assert_ok(mdg_report_write(&(mdg_report_options){.newest_decides = true}, records, count, "out", log, &test_error));
  return contents(arena, "out/index.html");
}

/* Returns what follows the last of them. */
static const char *find_in_order(const char *text, const char *const *pieces) {
  for (; *pieces; pieces++) {
    text = strstr(text, *pieces);
    if (!text) test_fail_at(__FILE__, __LINE__, "missing or out of order: %s", *pieces);
    text += strlen(*pieces);
  }
  return text;
}
#define assert_in_order(text, ...) find_in_order((text), (const char *const[]){__VA_ARGS__, NULL})

static bool runs_cleanly(mdg_arena *arena, const char *const *arguments, const char *folder) {
  mdg_child child;
  if (mdg_run_program(arena, arguments, folder, &child, &test_error) != MDG_OK) return false;
  assert_string_equal(child.output, "");
  return child.exit_status == 0;
}

static bool has_gnuplot(void) {
  MDG_SCOPED_ARENA(arena);
  return runs_cleanly(&arena, (const char *[]){"gnuplot", "-e", "exit", NULL}, NULL);
}

static void the_terminal_report_is_short_and_ends_in_the_verdict(void **state) {
  (void)state;
  MDG_SCOPED_ARENA(arena);
  json_auto_t *record = made_up_record(3);
  add_check(record, "slab-128/pairs/gpu/mixed/rebuilt", MDG_FAILED, "atom 5 lacks\x1b partner 9", NULL);
  char *text = text_report(&arena, record);
  /* At 32,768 atoms the reference takes 3276.8 us and the mixed GPU 18.192 us. */
  const char *rest = assert_in_order(text, "slab-128", "gpu/mixed", "FAIL 1/2", "2.0e-06",
                                     "21  known  no stored answer", "3277", "gpu/mixed", "18.2", "4.0", " 180 ",
                                     "forces", "sw_filter", "pair search", "over ref/double with 16 threads on", "321",
                                     "FAIL slab-128/pairs/gpu/mixed/rebuilt: 0.2500 against a limit of 0.1250",
                                     "atom 5 lacks  partner 9", "FAILED: 195 passed, 1 failed, 21 skipped.\n");
  assert_string_equal(rest, "");
  int lines = 0;
  for (char *line = strsep(&text, "\n"); line; line = strsep(&text, "\n"), lines++) assert_that(strlen(line) <= 120);
  assert_that(lines < 160);
}

static void skips_alone_are_no_pass(void **state) {
  (void)state;
  MDG_SCOPED_ARENA(arena);
  json_auto_t *record = made_up_record(0);
  add_check(record, "silicon-8/forces/gpu/mixed", MDG_SKIP, "no device", NULL);
  assert_in_order(text_report(&arena, record), "no device", "NOTHING CHECKED", "No GPU was checked");
  assert_that(!strstr(assert_in_order(page_of(&arena, &record, 1, NULL), "NOTHING CHECKED"), "<img"));
}

static void a_check_that_could_not_tell_is_neither_a_pass_nor_a_failure(void **state) {
  (void)state;
  MDG_SCOPED_ARENA(arena);
  json_auto_t *record = made_up_record(0);
  json_auto_t *sharp = json_pack("{sf}", "smallest_error_seen", 3e-5);
  add_check(record, "gas-8/forces/gpu/mixed", MDG_PASS, NULL, sharp);
  add_check(record, "gas-8/pairs/gpu/mixed", MDG_PASS, NULL, NULL);
  add_check(record, "gas-8/pairs/gpu/mixed/rebuilt", MDG_UNKNOWN, "no pair is in range; use a denser case", NULL);
  const char *verdict = "COULD NOT TELL: 2 passed, 0 failed, 1 could not tell, 0 skipped.";
  assert_in_order(text_report(&arena, record), "sees", "pass", "UNKNOWN 1/2", "3.0e-05",
                  "UNKNOWN gas-8/pairs/gpu/mixed/rebuilt: could not tell\n  no pair is in range; use a denser case\n",
                  verdict);
  const char *page = page_of(&arena, &record, 1, NULL);
  assert_in_order(page, "verdict unknown", verdict, "<a href=\"#check-1-3\">gas-8/pairs/gpu/mixed/rebuilt",
                  "Could not tell</h2>", "id=\"check-1-3\"", "use a denser case", "<a href=\"#check-1-3\">UNKNOWN 1/2",
                  "1 could not tell and 0 were skipped", "error of 3.0e-05 would have failed");
  assert_that(!strstr(page, "Failures"));
  assert_in_order(contents(&arena, "out/tables/unknown.csv"), "gas-8/pairs/gpu/mixed/rebuilt", "use a denser case");

  add_check(record, "gas-8/pairs/gpu/mixed/moved", MDG_FAILED, "a pair is missing", NULL);
  assert_in_order(text_report(&arena, record), "FAIL 1/3", "use a denser case", "a pair is missing",
                  "FAILED: 2 passed, 1 failed, 1 could not tell");
}

static void a_finding_is_about_the_case_and_is_given_once(void **state) {
  (void)state;
  MDG_SCOPED_ARENA(arena);
  json_auto_t *record = made_up_record(0);
  json_auto_t *details = json_pack("{ss}", "finding", "The time step makes the energy drift.");
  add_check(record, "water-9/energy/ref/double", MDG_PASS, NULL, details);
  add_check(record, "water-9/energy/gpu/mixed", MDG_PASS, NULL, details);
  add_check(record, "ice-9/energy/gpu/mixed", MDG_PASS, NULL, details);
  const char *text = text_report(&arena, record), *page = page_of(&arena, &record, 1, NULL);
  assert_in_order(text, "Finding about the case ice-9", "Finding about the case water-9", "PASSED");
  assert_in_order(page, "PASSED", "Findings about the case", "ice-9", "water-9", "<h3>Gates");
  assert_that(!strstr(assert_in_order(text, "energy drift", "energy drift"), "energy drift"));
  assert_that(!strstr(assert_in_order(page, "energy drift", "energy drift"), "energy drift"));
}

static void a_long_reason_is_whole_and_its_commands_can_be_pasted(void **state) {
  (void)state;
  MDG_SCOPED_ARENA(arena);
  json_auto_t *record = made_up_record(0);
  json_auto_t *cause = json_sprintf("expected %09000d. To be sure, got 2", 1);
  json_auto_t *reason = json_sprintf("%s. To repeat: mdgauge check 'a. b.in'. To shrink: mdgauge check a.in --shrink",
                                     json_string_value(cause));
  add_check(record, "a-9/forces/gpu/mixed", MDG_FAILED, json_string_value(reason), NULL);
  assert_in_order(text_report(&arena, record), json_string_value(cause),
                  ".\n  To repeat: mdgauge check 'a. b.in'\n  To shrink: mdgauge check a.in --shrink\n\n");
  assert_in_order(page_of(&arena, &record, 1, NULL), json_string_value(cause), "\nTo repeat: ", "--shrink</p>");
  assert_in_order(contents(&arena, "out/tables/failures.tex"), "longtable", json_string_value(cause), "shrink &");
}

static void labels_name_the_runs(void **state) {
  (void)state;
  MDG_SCOPED_ARENA(arena);
  json_auto_t *before = made_up_record(0);
  json_auto_t *after = made_up_record(0);
  json_t *records[] = {before, after};
  const double x[] = {0, 1};
  for (int r = 0; r < 2; r++) {
    json_object_set_new(json_object_get(records[r], "context"), "label", json_string(r ? "<fused>" : "plain"));
    const mdg_series series = {"a-1/energy/ref/double", "energy", "t", "E", 2, x, x};
    assert_ok(mdg_record_add_series(records[r], &series, &test_error));
  }
  assert_in_order(page_of(&arena, records, 2, NULL), "Run 1: <b>plain</b>", "Run 2: <b>&#60;fused&#62;</b>");
  assert_in_order(contents(&arena, "out/figures/energy.dat"), "\"plain: CPU reference", "\"<fused>: CPU reference");
  assert_in_order(contents(&arena, "out/tables/methods.md"), "labelled plain");
}

static void the_page_has_every_figure_in_order(void **state) {
  (void)state;
  if (!has_gnuplot()) skip();
  MDG_SCOPED_ARENA(arena);
  json_auto_t *record = made_up_record(3);
  add_check(record, "slab-128/pairs/gpu/mixed/rebuilt", MDG_FAILED, "atom 5 lacks partner 9", NULL);
  const char *page = page_of(&arena, &record, 1, NULL), *image = "src=\"data:image/svg+xml,";
  assert_in_order(page, "FAILED: 195", "slab-128/pairs/gpu/mixed/rebuilt</a> failed", "Speedup of each algorithm",
                  image, "atom 5 lacks", "The step by stages", image, "Throughput", image, "Speedup against size",
                  image, "Time per kernel", image, "Share of peak", image, "Whole steps", "Timings",
                  "Energy against time", image, "Force error", image, "against cost", image, "Gates", "kernel_hash");
  assert_that(!strstr(page, "Not drawn"));
  assert_in_order(contents(&arena, "out/figures/speedup.dat"), "\"silicon\" \"GPU, mixed\"",
                  "\n32768 180.123 173.06 187.475 ");

  /* In the C locale gnuplot draws the same image, but warns of any `set encoding utf8` that it has no degree sign. */
  const char *const alone[] = {"env", "LC_ALL=C.UTF-8",         "gnuplot",    "-d",
                               "-e",  "image='png'; width=3.3", "kernels.gp", NULL};
  assert_that(runs_cleanly(&arena, alone, "out/figures"));
  assert_in_order(contents(&arena, "out/figures/kernels.png"), "PNG");

  json_auto_t *without_gpu = made_up_record(1);
  page = page_of(&arena, &without_gpu, 1, NULL);
  assert_in_order(page, "PASSED", "No GPU was checked", "Throughput", image);
  assert_that(!strstr(page, "Speedup") && !strstr(page, "Not drawn") && access("out/figures/speedup.svg", F_OK) != 0);
}

static void names_stay_text(void **state) {
  (void)state;
  if (!has_gnuplot()) skip();
  MDG_SCOPED_ARENA(arena);
  static const char name[] = "<b>`touch x`\"&#x_^\\\n@é'%s#";
  json_auto_t *record = made_up_record(0);
  for (size_t run = 0; run < 2; run++) {
    add_checks(record, name, 8, run);
    add_timings(record, name, 8, run);
  }
  const char *page = page_of(&arena, (json_t *[]){record, record}, 2, NULL);
  assert_in_order(page, "Run 2", "&#60;b&#62;`touch x`&#34;&#38;#x");
  assert_that(!strstr(page, "<b>") && !strstr(page, "Not drawn") && access("out/figures/x", F_OK) != 0);
  assert_in_order(contents(&arena, "out/figures/speedup.svg"), "run 1: GPU", "run 2: GPU", "&lt;b>`touch x`'&amp;");
  const char *parse = "import glob, xml.dom.minidom as x; [x.parse(name) for name in glob.glob('*.svg')]";
  assert_that(runs_cleanly(&arena, (const char *[]){"python3", "-c", parse, NULL}, "out/figures"));
}

static void lone_flat_and_wild_curves_are_drawn(void **state) {
  (void)state;
  if (!has_gnuplot()) skip();
  MDG_SCOPED_ARENA(arena);
  json_auto_t *record = made_up_record(0);
  const double wide[] = {1e-30, 1e5, 1e250}, shares[] = {1, 0.5, NAN}, flat[] = {0, 0, 0};
  const mdg_series all[] = {{"lone-1/energy/ref/double", "energy", "t", "E", 1, flat, wide},
                            {"flat-1/energy/ref/double", "energy", "t", "E", 2, shares, flat},
                            {"wild-1/energy/ref/double", "energy", "t", "E", 3, wide, wide},
                            {"lone-1/forces/ref/double", "force_error", "error", "share", 1, wide, shares},
                            {"wild-1/forces/ref/double", "force_error", "error", "share", 3, wide, shares}};
  for (size_t s = 0; s < COUNT(all); s++) assert_ok(mdg_record_add_series(record, &all[s], &test_error));
  const char *page = page_of(&arena, &record, 1, NULL);
  assert_in_order(page, "Energy against time", "lone", "flat", "wild", "Force error", "lone", "wild");
}

static void count_note(void *context, mdg_log_kind kind, const char *line) {
  *(int *)context += kind == MDG_LOG_NOTE && strstr(line, "gnuplot");
}

static void without_gnuplot_the_tables_are_still_written(void **state) {
  (void)state;
  MDG_SCOPED_ARENA(arena);
  json_auto_t *record = made_up_record(2);
  json_auto_t *programs = json_string(getenv("PATH"));
  int notes = 0;
  assert_that(programs && setenv("PATH", "nowhere", 1) == 0);
  const char *page = page_of(&arena, &record, 1, &(mdg_log){count_note, &notes});
  assert_that(setenv("PATH", json_string_value(programs), 1) == 0);
  assert_in_order(page, "PASSED", "Not drawn: cannot start gnuplot", "Timings");
  assert_that(notes == 1 && access("out/figures/speedup.gp", R_OK) == 0);
}

static void a_gnuplot_that_hangs_is_stopped(void **state) {
  (void)state;
  MDG_SCOPED_ARENA(arena);
  json_auto_t *record = made_up_record(0);
  const double x[] = {0, 1};
  assert_ok(
      mdg_record_add_series(record, &(mdg_series){"a-1/energy/ref/double", "energy", "t", "E", 2, x, x}, &test_error));
  assert_ok(mdg_write_file("gnuplot", mdg_write_string, "#!/bin/sh\nexec sleep 60\n", &test_error));
  json_auto_t *programs = json_string(getenv("PATH"));
  char here[PATH_MAX];
  json_auto_t *here_first = json_sprintf("%s:%s", getcwd(here, sizeof here), json_string_value(programs));
  assert_that(chmod("gnuplot", S_IRWXU) == 0 && setenv("PATH", json_string_value(here_first), 1) == 0);
  const mdg_status status =
      mdg_report_write(&(mdg_report_options){.gnuplot_seconds = 1}, &record, 1, "out", NULL, &test_error);
  assert_that(setenv("PATH", json_string_value(programs), 1) == 0);
  assert_ok(status);
  assert_in_order(contents(&arena, "out/index.html"), "Not drawn: gnuplot was stopped after 1 s", "Provenance</h2>");
}

static void a_long_record_gets_short_tables_that_keep_its_failures(void **state) {
  (void)state;
  MDG_SCOPED_ARENA(arena);
  json_auto_t *record = made_up_record(3);
  for (int64_t atoms = 1000; atoms < 1020; atoms++) {
    add_checks(record, "water", atoms, 1);
    add_checks(record, "water", atoms, 2);
    add_timings(record, "water", atoms, 1);
  }
  add_check(record, "water-1003/pairs/gpu/mixed/rebuilt", MDG_FAILED, "a pair is missing", NULL);
  add_check(record, "water-1004/pairs/gpu/mixed/rebuilt", MDG_UNKNOWN, "no pair is in range", NULL);
  const char *text = text_report(&arena, record);
  assert_in_order(text, "water-1003", "FAIL 1/2", "water-1004", "UNKNOWN 1/2", "12 other systems", "30 other systems",
                  "32 other systems", "Whole steps", "water-1019", "Speedups", "leap-frog", "a pair is missing",
                  "FAILED");
  assert_that(!strstr(text, "sw_filter"));
}

int main(void) {
  const struct CMUnitTest tests[] = {test_in_scratch(the_terminal_report_is_short_and_ends_in_the_verdict),
                                     test_in_scratch(skips_alone_are_no_pass),
                                     test_in_scratch(a_check_that_could_not_tell_is_neither_a_pass_nor_a_failure),
                                     test_in_scratch(a_finding_is_about_the_case_and_is_given_once),
                                     test_in_scratch(a_long_reason_is_whole_and_its_commands_can_be_pasted),
                                     test_in_scratch(labels_name_the_runs),
                                     test_in_scratch(the_page_has_every_figure_in_order),
                                     test_in_scratch(names_stay_text),
                                     test_in_scratch(a_gnuplot_that_hangs_is_stopped),
                                     test_in_scratch(a_long_record_gets_short_tables_that_keep_its_failures),
                                     test_in_scratch(lone_flat_and_wild_curves_are_drawn),
                                     test_in_scratch(without_gnuplot_the_tables_are_still_written)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
