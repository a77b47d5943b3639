/* Takes ever more of the atoms nearest to a suspect until they fail, then tries without ever smaller runs of them, as
 * delta debugging does. */
#include "harness/verify/shrink.h"

#include <gsl/gsl_sort_long.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "core/json.h"
#include "core/text.h"
#include "harness/engines/catalog.h"
#include "harness/model/connections.h"
#include "harness/model/model.h"

/* A fault that needs thousands of atoms would take a trial for each. */
enum { MOST_TRIALS = 500 };

typedef struct {
  double distance;
  int64_t atom;
} ranked;

typedef struct {
  const mdg_shrinking *task;
  ranked *kept; /* nearest to the suspect first */
  int64_t count, trials;
  bool minimal;
  bool written;         /* the files are those of the kept atoms */
  char draft[PATH_MAX]; /* the folder of the candidates, so that only the last can replace an earlier result */
  char path[PATH_MAX], failure[MDG_FAILURE_SIZE];
} search;

static int64_t named_atom(const mdg_system *system, const char *text) {
  for (; (text = strstr(text, "atom")); text++) {
    const char *number = text + strlen("atom");
    const int64_t id = strtoll(number + (*number == 's'), NULL, 10);
    for (int64_t i = 0; i < system->atom_count && id > 0; i++)
      if (system->id[i] == id) return i;
  }
  return 0;
}

static int by_distance(const void *left, const void *right) {
  const ranked *a = left, *b = right;
  return a->distance != b->distance ? (a->distance > b->distance ? 1 : -1) : (a->atom > b->atom) - (a->atom < b->atom);
}

static void rank_atoms(const mdg_system *system, int64_t suspect, ranked *atoms) {
  for (int64_t i = 0; i < system->atom_count; i++) {
    const mdg_vec3 d = mdg_sub(system->state->position[i], system->state->position[suspect]);
    atoms[i] = (ranked){mdg_norm(mdg_nearest_image(&system->box, d)), i};
  }
  qsort(atoms, (size_t)system->atom_count, sizeof *atoms, by_distance);
}

/* The kept atoms but for those from `begin` to before `end`. */
static mdg_status select_without(mdg_arena *arena, const search *s, int64_t begin, int64_t end, mdg_system *result,
                                 mdg_error *error) {
  int64_t *order, count = 0;
  MDG_NEW(arena, order, s->count, error);
  for (int64_t n = 0; n < s->count; n++)
    if (n < begin || n >= end) order[count++] = s->kept[n].atom;
  gsl_sort_long(order, 1, (size_t)count);
  return mdg_system_select(arena, s->task->system, order, count, result, error);
}

/* Drops the run of atoms if the rest still fail. */
static mdg_status try_without(search *s, int64_t begin, int64_t end, bool *fails, mdg_error *error) {
  MDG_SCOPED_ARENA(scratch);
  MDG_SCOPED_CASE(candidate);
  mdg_system rest;
  char failure[MDG_FAILURE_SIZE] = "";
  MDG_TRY(select_without(&scratch, s, begin, end, &rest, error));
  mdg_status status = s->task->engine->write_system(&rest, s->draft, error);
  if (status == MDG_OK)
    status = mdg_case_load(&(mdg_case_request){.name = s->path, .library = s->task->library}, NULL, &candidate, error);
  if (status == MDG_OK) status = s->task->test(s->task->context, s->path, &candidate, failure, error);
  /* LAMMPS may refuse a piece of a system, such as half of a water. */
  if (status != MDG_ERROR_INPUT || !s->task->library.is_wanted || begin == end) MDG_TRY(status);
  s->trials++;
  s->written = *fails = *failure;
  if (!*fails) return MDG_OK;
  if (end > begin) MDG_PROGRESS(s->task->log, "shrinking: %" PRId64 " atoms still fail", rest.atom_count);
  memmove(s->kept + begin, s->kept + end, (size_t)(s->count - end) * sizeof *s->kept);
  s->count = rest.atom_count;
  memcpy(s->failure, failure, sizeof failure);
  return MDG_OK;
}

static mdg_status grow(search *s, mdg_error *error) {
  for (int64_t size = 2;; size *= 2) {
    const bool whole = size >= s->count;
    bool fails;
    MDG_TRY(try_without(s, whole ? s->count : size, s->count, &fails, error));
    if (fails) return MDG_OK;
    if (whole)
      return MDG_FAIL(error, MDG_ERROR_UNAVAILABLE,
                      "the failure does not repeat on a written input that has every atom");
  }
}

/* Tries without each run of `length` atoms, the furthest first. */
static mdg_status sweep(search *s, int64_t length, mdg_error *error) {
  for (int64_t end = s->count; end > 0 && s->trials < MOST_TRIALS; end -= length) {
    const int64_t begin = end > length ? end - length : 0;
    bool fails;
    if (end - begin < s->count) MDG_TRY(try_without(s, begin, end, &fails, error));
  }
  return MDG_OK;
}

static mdg_status cut_down(search *s, mdg_error *error) {
  MDG_TRY(grow(s, error));
  for (int64_t length = s->count; !s->minimal && s->trials < MOST_TRIALS;) {
    const int64_t before = s->count;
    length = ((length < before ? length : before) + 1) / 2;
    MDG_TRY(sweep(s, length, error));
    s->minimal = length == 1 && s->count == before && s->trials < MOST_TRIALS;
  }
  bool fails = s->written;
  if (!fails) MDG_TRY(try_without(s, 0, 0, &fails, error));
  if (fails) return MDG_OK;
  return MDG_FAIL(error, MDG_ERROR_UNAVAILABLE,
                  "the same %" PRId64 " atoms failed once and passed once, so the fault comes and goes", s->count);
}

static void erase(char *text, const char *part) {
  const size_t length = strlen(part);
  for (char *at = text; (at = strstr(at, part));) memmove(at, at + length, strlen(at + length) + 1);
}

static mdg_status cut_down_and_keep(mdg_arena *arena, search *s, mdg_error *error) {
  const char *folder = s->task->folder;
  mdg_product product = {arena, folder};
  __attribute__((cleanup(mdg_stop_finish))) mdg_stop_task removal = {0};
  MDG_TRY(mdg_list_written_files(s->task->engine, &product, error));
  MDG_TRY(mdg_product_check(&product, error));
  MDG_TRY(mdg_make_temporary_folder(folder, s->draft, &removal, error));
  MDG_TRY(mdg_path(s->path, error, "%s/%s", s->draft, s->task->engine->input_file));
  MDG_TRY(cut_down(s, error));
  /* The input's path, and the command that repeats its failure, must name where the files end up. */
  erase(s->path, s->draft + strlen(folder));
  erase(s->failure, s->draft + strlen(folder));
  return mdg_product_replace(&product, s->draft, error);
}

static mdg_status describe(mdg_arena *arena, const search *s, json_t *shrunk, char **outcome, mdg_error *error) {
  mdg_system rest;
  MDG_TRY(select_without(arena, s, 0, 0, &rest, error));
  json_t *ids = json_array();
  MDG_TRY(mdg_json_set(shrunk, "ids", ids, error));
  for (int64_t i = 0; i < rest.atom_count; i++) MDG_TRY(mdg_json_append(ids, json_integer(rest.id[i]), error));
  MDG_TRY(mdg_json_set(shrunk, "atoms", json_integer(rest.atom_count), error));
  MDG_TRY(mdg_json_set(shrunk, "input", mdg_json_text(s->path), error));
  MDG_TRY(mdg_json_set(shrunk, "trials", json_integer(s->trials), error));
  MDG_TRY(mdg_json_set(shrunk, "minimal", json_boolean(s->minimal), error));
  MDG_TRY(mdg_json_set(shrunk, "reason", mdg_json_text(s->failure), error));
  return mdg_text_printf(arena, outcome, error, "Shrunk to %" PRId64 " atom%s in %s%s: %.*s", rest.atom_count,
                         rest.atom_count == 1 ? "" : "s", s->path, s->minimal ? "" : ", where the trials ran out",
                         mdg_length_before(s->failure, ". To repeat: "), s->failure);
}

mdg_status mdg_shrink(const mdg_shrinking *task, json_t *check, mdg_error *error) {
  MDG_SCOPED_ARENA(arena);
  const char *reason = mdg_json_get_text(check, "reason");
  search s = {.task = task, .count = task->system->atom_count};
  MDG_NEW(&arena, s.kept, s.count, error);
  rank_atoms(task->system, named_atom(task->system, reason), s.kept);
  mdg_error cause;
  char *outcome, *longer;
  /* The check has failed either way, and that verdict must not be lost. */
  if (cut_down_and_keep(&arena, &s, &cause) == MDG_OK) {
    json_t *shrunk = json_object();
    MDG_TRY(mdg_json_set(check, "shrunk", shrunk, error));
    MDG_TRY(describe(&arena, &s, shrunk, &outcome, error));
  } else {
    MDG_TRY(mdg_text_printf(&arena, &outcome, error, "Not shrunk: %s", cause.message));
  }
  const int cut = mdg_length_before(reason, ". To repeat: ");
  /* The command that shrinks it has just run, so it is left out. */
  const int repeat = mdg_length_before(reason + cut, ". To shrink: ");
  MDG_TRY(mdg_text_printf(&arena, &longer, error, "%.*s. %s%.*s", cut, reason, outcome, repeat, reason + cut));
  return mdg_json_set(check, "reason", mdg_json_text(longer), error);
}
