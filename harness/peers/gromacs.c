/* GROMACS as a peer: one grompp, then an mdrun for each turn. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "harness/engines/gromacs/reader.h"
#include "harness/peers/peer.h"

enum { COLUMN_WIDTH = 15 }; /* of the log's tables of energies */
/* The search is on the CPU, so a GPU gains from lists that last far longer than mdrun would choose. */
enum { LIST_LIFE_WITH_MESH = 200, LIST_LIFE = 100 };

/* The tiers. A small box has no room for the buffer of a long-lived list. */
enum { RESIDENT, LONG_LISTS, ANY_GPU, CPU };

static const double SECONDS_A_DAY = 86400, PS_A_NS = 1000;

/* mdrun refuses to change the interval of a list whose buffer is set by hand. */
static bool chooses_buffer(const mdg_case_source *source) {
  for (const mdg_setting *line = source->settings; line < source->settings + source->setting_count; line++)
    if (mdg_gmx_choice_index("verlet-buffer-tolerance|verlet-buffer-drift", line->key) >= 0 && *line->value)
      return strtod(line->value, NULL) > 0;
  return true;
}

static mdg_status add_setup(mdg_peer *peer, const char *about, int tier, const char *environment, const char *options,
                            mdg_error *error) {
  const bool uses_gpu = tier < CPU;
  const int32_t device = peer->bench->target->options.device;
  char list[32] = "", card[32] = "", *words;
  const char *variables;
  if (tier <= LONG_LISTS && chooses_buffer(&peer->input->source))
    (void)snprintf(list, sizeof list, " -nstlist %d",
                   peer->start->nonbonded->coulomb == MDG_EWALD ? LIST_LIFE_WITH_MESH : LIST_LIFE);
  const bool uses_cuda = uses_gpu && mdg_peer_says(about, "GPU support:", "CUDA");
  /* Without a comma, mdrun reads each digit as a GPU. */
  if (uses_gpu && !uses_cuda && device > 0)
    (void)snprintf(card, sizeof card, " -gpu_id %d%s", device, device > 9 ? "," : "");
  const int32_t threads = mdg_peer_says(about, "OpenMP support:", "enabled") ? peer->threads : 1;
  MDG_TRY(mdg_peer_environment(peer, uses_cuda, environment, threads, &variables, error));
  MDG_TRY(mdg_text_printf(&peer->arena, &words, error, "%s-ntomp %d %s%s%s",
                          mdg_peer_says(about, "MPI library:", "thread_mpi") ? "-ntmpi 1 " : "", threads, options, list,
                          card));
  const char *precision = mdg_peer_says(about, "Precision:", "double") ? "double" : "mixed";
  peer->setups[peer->setup_count++] = (mdg_peer_setup){tier, uses_gpu, precision, threads, variables, words};
  return MDG_OK;
}

static mdg_status add_gpu_setups(mdg_peer *peer, const char *about, mdg_error *error) {
  const mdg_nonbonded *nonbonded = peer->start->nonbonded;
  /* GROMACS has LJ-PME only on the CPU. */
  const bool mesh = nonbonded->coulomb == MDG_EWALD && nonbonded->lj_mesh == MDG_MIX_NONE;
  const char *resident = mesh ? "-nb gpu -pme gpu -update gpu" : "-nb gpu -update gpu";
  const char *graph = mdg_peer_says(about, "GPU support:", "CUDA") ? "GMX_CUDA_GRAPH=1 " : "";
  MDG_TRY(add_setup(peer, about, RESIDENT, graph, resident, error));
  if (peer->start->topology->bonded_count > 0) {
    char options[MDG_PEER_TEXT_SIZE];
    (void)snprintf(options, sizeof options, "%s -bonded gpu", resident);
    MDG_TRY(add_setup(peer, about, RESIDENT, graph, options, error));
  }
  MDG_TRY(add_setup(peer, about, LONG_LISTS, "", "-nb gpu", error));
  return add_setup(peer, about, ANY_GPU, "", "-nb gpu", error);
}

static mdg_status prepare(mdg_peer *peer, const char *about, mdg_error *error) {
  const char *version = mdg_peer_after(about, "GROMACS version:"), *output;
  if (!*version)
    return MDG_FAIL(error, MDG_ERROR_UNSTABLE, "%.100s --version does not say that it is GROMACS",
                    basename(peer->program));
  (void)snprintf(peer->version, sizeof peer->version, "GROMACS %.*s", (int)strcspn(version, "\n"), version);
  peer->start = peer->bench->warm;
  if (!mdg_peer_says(about, "GPU support:", "disabled")) MDG_TRY(add_gpu_setups(peer, about, error));
  MDG_TRY(add_setup(peer, about, CPU, "", "-nb cpu", error));
  MDG_TRY(mdg_peer_write_gromacs_input(peer, error));
  /* Its warnings, as of a plain cut-off or Berendsen's thermostat, are about the choice of physics. */
  return mdg_peer_call(peer, "", peer->input->source.index ? "grompp -maxwarn 20 -n index.ndx" : "grompp -maxwarn 20",
                       &output, NULL, error);
}

/* In the first table of energies, a value stands under its name. */
static double first_potential(const char *log) {
  const char *table = mdg_peer_after(log, "Energies (kJ/mol)"), *name = strstr(table, "      Potential");
  if (!name) return NAN;
  const char *line = name, *values = strchrnul(name, '\n');
  while (line > table && line[-1] != '\n') line--;
  double value = NAN;
  for (int64_t column = 0; column <= (name - line) / COLUMN_WIDTH; column++) value = mdg_peer_number(&values);
  return value;
}

static int64_t list_life(const char *log) {
  const char *change = mdg_peer_after(log, "Changing nstlist from");
  const char *value = *change ? mdg_peer_after(change, " to ") : mdg_peer_after(mdg_peer_after(log, " nstlist  "), "=");
  const int64_t life = strtoll(value, NULL, 10);
  return life > 0 ? life : 1;
}

static void read_times(const char *log, int64_t steps, double time_step, mdg_peer_result *result) {
  const char *times = mdg_peer_after(mdg_peer_after(log, "Wall t (s)"), "Time:");
  const char *speed = mdg_peer_after(times, "Performance:");
  (void)mdg_peer_number(&times);
  const double wall = mdg_peer_number(&times), percent = mdg_peer_number(&times), ns_a_day = mdg_peer_number(&speed);
  /* Both have three decimals, so the larger has more digits. */
  result->real_seconds = ns_a_day > wall ? SECONDS_A_DAY * time_step / PS_A_NS / ns_a_day : wall / (double)steps;
  result->cpu_seconds = result->real_seconds * percent / 100;
}

static mdg_status run(mdg_peer *peer, const mdg_peer_setup *setup, int64_t warm_up, int64_t steps,
                      mdg_peer_result *result, mdg_error *error) {
  char path[PATH_MAX], *arguments, *log;
  const char *output;
  int64_t size;
  /* -nsteps is the number of the last step, and the first is 0. */
  MDG_TRY(mdg_text_printf(&peer->arena, &arguments, error,
                          "mdrun %s -notunepme -noconfout -nobackup -resetstep %" PRId64 " -nsteps %" PRId64,
                          setup->options, warm_up, warm_up + steps - 1));
  MDG_TRY(mdg_peer_call(peer, setup->environment, arguments, &output, &result->command, error));
  MDG_TRY(mdg_path(path, error, "%s/md.log", peer->folder));
  if (mdg_read_file(&peer->arena, path, &log, &size, error) != MDG_OK)
    return MDG_FAIL(error, MDG_ERROR_UNSTABLE, "mdrun wrote no log");
  result->energy = first_potential(log);
  result->list_life = list_life(log);
  read_times(log, steps, peer->start->time_step, result);
  return MDG_OK;
}

const mdg_peer_engine mdg_gromacs_peer = {.name = "gromacs",
                                          .usual_precision = "mixed",
                                          .option = "--gmx",
                                          .programs = (const char *const[]){"gmx", "gmx_mpi", "gmx_d", NULL},
                                          .about_option = "--version",
                                          .prepare = prepare,
                                          .run = run};
