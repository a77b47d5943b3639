/* The ways to run a LAMMPS build on a case, from what `lmp -h` lists. A suffix for which the build has no variant of
 * the pair style is not tried: LAMMPS would silently run the plain style on the host. */
#include <string.h>

#include "core/words.h"
#include "harness/engines/lammps/lammps.h"

/* The tiers. The GPU package makes its lists on the host only for a tilted box or a hybrid, where it must. */
enum { GPU, GPU_WITH_HOST_LISTS, THREADS, SERIAL };

typedef struct {
  mdg_peer *peer;
  const char *about;
  mdg_words styles; /* the words of the case's last pair_style that name a potential */
  mdg_error *error;
} survey;

static bool lists_style(const char *about, const char *name, const char *suffix) {
  const char *list = mdg_output_after(about, "* Pair styles:"), *end = strchrnul(list, '*');
  const size_t length = strlen(name), whole = length + strlen(suffix);
  for (const char *at = strstr(list, name); at && at < end; at = strstr(at + 1, name))
    if (strchr(" \n", at[-1]) && strncmp(at + length, suffix, whole - length) == 0 && strchr(" \n", at[whole]))
      return true;
  return false;
}

static mdg_status find_styles(survey *build) {
  static const char command[] = "pair_style ";
  mdg_arena *arena = &build->peer->runner->arena;
  const char *last = "";
  for (const char *line = build->peer->input->source.commands; *line; line = strchr(line, '\n') + 1)
    if (strncmp(line, command, strlen(command)) == 0) last = line + strlen(command);
  char *text;
  mdg_words words = {.error = build->error};
  MDG_TRY(mdg_text_printf(arena, &text, build->error, "%.*s", (int)strcspn(last, "\n"), last));
  MDG_TRY(mdg_words_split(arena, &words, text));
  for (char **word = words.word; word < words.word + words.count; word++)
    if (lists_style(build->about, *word, "") && mdg_choice_index("hybrid|hybrid/overlay|zero", *word) < 0)
      MDG_TRY(mdg_words_add(arena, &build->styles, *word));
  return MDG_OK;
}

static int64_t count_variants(const survey *build, const char *suffix) {
  int64_t count = 0;
  for (int64_t n = 0; n < build->styles.count; n++) count += lists_style(build->about, build->styles.word[n], suffix);
  return count;
}

/* Kokkos keeps the atoms on its device, so it needs every style of a hybrid. */
static bool suits_kokkos(const survey *build) {
  return build->styles.count > 0 && count_variants(build, "/kk") == build->styles.count;
}

static bool needs_newton(const survey *build) {
  for (int64_t n = 0; n < build->styles.count; n++)
    if (mdg_choice_index("sw|tersoff", build->styles.word[n]) >= 0) return true;
  return false;
}

static bool kokkos_has(const survey *build, const char *api) {
  return mdg_output_says(build->about, "KOKKOS package API:", api);
}

/* `label` starts the line that names it. */
static const char *precision_of(const survey *build, const char *label) {
  if (mdg_output_says(build->about, label, "mixed")) return "mixed";
  return mdg_output_says(build->about, label, "single") ? "single" : "double";
}

static mdg_status add(const survey *build, int tier, const char *precision, int32_t threads, const char *options) {
  const mdg_peer_setup setup = {tier, tier < THREADS, precision, threads, "", options};
  return mdg_peer_add_setup(build->peer, setup, setup.uses_gpu, build->error);
}

static mdg_status add_kokkos_on_gpu(const survey *build) {
  if (!suits_kokkos(build) || !(kokkos_has(build, "CUDA") || kokkos_has(build, "HIP"))) return MDG_OK;
  const char *precision = precision_of(build, "KOKKOS package precision:");
  MDG_TRY(add(build, GPU, precision, 1, "-k on g 1 -sf kk -pk kokkos newton on neigh half"));
  if (needs_newton(build)) return MDG_OK;
  return add(build, GPU, precision, 1, "-k on g 1 -sf kk -pk kokkos newton off neigh full");
}

/* It integrates on the host, with threads. */
static mdg_status add_gpu_package(const survey *build) {
  if (count_variants(build, "/gpu") == 0) return MDG_OK;
  const char *precision = precision_of(build, "GPU package precision:");
  const int32_t threads = build->peer->threads;
  MDG_TRY(add(build, GPU, precision, threads, "-sf gpu -pk gpu 1 tpa 1"));
  MDG_TRY(add(build, GPU, precision, threads, "-sf gpu -pk gpu 1 tpa 4"));
  MDG_TRY(add(build, GPU, precision, threads, "-sf gpu -pk gpu 1 tpa 16"));
  return add(build, GPU_WITH_HOST_LISTS, precision, threads, "-sf gpu -pk gpu 1 neigh no");
}

/* Kokkos takes its number of threads from the command line alone. */
static mdg_status add_kokkos_on_host(const survey *build, int tier) {
  const bool has_device = kokkos_has(build, "CUDA") || kokkos_has(build, "HIP") || kokkos_has(build, "SYCL");
  if (!suits_kokkos(build) || has_device || !kokkos_has(build, "OpenMP")) return MDG_OK;
  mdg_peer *peer = build->peer;
  char *options;
  MDG_TRY(mdg_text_printf(&peer->runner->arena, &options, build->error, "-k on t %d -sf kk", peer->threads));
  return add(build, tier, precision_of(build, "KOKKOS package precision:"), peer->threads, options);
}

/* With one thread, the threaded packages compete with the serial styles. */
static mdg_status add_host(const survey *build) {
  const int32_t threads = build->peer->threads;
  const int threaded = threads > 1 ? THREADS : SERIAL;
  if (count_variants(build, "/intel"))
    MDG_TRY(add(build, threaded, "double", threads, "-sf intel -pk intel 0 mode double"));
  if (count_variants(build, "/omp")) MDG_TRY(add(build, threaded, "double", threads, "-sf omp"));
  MDG_TRY(add_kokkos_on_host(build, threaded));
  if (count_variants(build, "/opt")) MDG_TRY(add(build, SERIAL, "double", 1, "-sf opt"));
  return add(build, SERIAL, "double", 1, "");
}

mdg_status mdg_lmp_add_setups(mdg_peer *peer, mdg_error *error) {
  survey build = {.peer = peer, .about = peer->runner->about, .styles = {.error = error}, .error = error};
  MDG_TRY(find_styles(&build));
  MDG_TRY(add_kokkos_on_gpu(&build));
  MDG_TRY(add_gpu_package(&build));
  return add_host(&build);
}
