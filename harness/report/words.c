#include "harness/report/words.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "core/text.h"
#include "core/words.h"

typedef struct {
  const char *names, *label; /* the names are parted by bars */
} translation;

/* These two are in the order in which algorithms are listed. */
static const translation potentials[] = {
    {"lj_cut|lennard_jones", "Lennard-Jones"},
    {"eam|eam_density|eam_forces", "EAM"},
    {"sw|sw_moments|sw_triplets", "Stillinger-Weber"},
    {"tersoff", "Tersoff"},
    {"gayberne|ellipsoid_ellipsoid|ellipsoid_sphere|sphere_ellipsoid|sphere_sphere", "Gay-Berne"}};

static const translation stages[] = {{"forces", "forces"},    {"nonbonded", "nonbonded"},   {"mesh", "PME"},
                                     {"bonded", "bonded"},    {"restraints", "restraints"}, {"sites", "virtual sites"},
                                     {"lincs", "LINCS"},      {"settle", "SETTLE"},         {"leapfrog", "leap-frog"},
                                     {"list", "pair search"}, {"step", "whole step"}};

/* By STAGE/KERNEL, since a plug-in may use one of these names for something else. */
static const translation kernels[] = {{"list/decide", "displacement check"},
                                      {"list/sort", "cell sort"},
                                      {"list/search", "pair search"},
                                      {"list/host_search", "pair search on the host"},
                                      {"list/commit", "cluster packing"},
                                      {"forces/eam_density", "EAM densities"},
                                      {"forces/eam_forces", "EAM forces"},
                                      {"forces/ellipsoid_sphere", "ellipsoid-sphere"},
                                      {"forces/sphere_ellipsoid", "sphere-ellipsoid"},
                                      {"forces/sphere_sphere", "sphere-sphere"},
                                      {"nonbonded/prune", "list pruning"},
                                      {"nonbonded/pair", "nonbonded"},
                                      {"nonbonded/dispersion", "dispersion correction"},
                                      {"mesh/spread", "PME spread"},
                                      {"mesh/forward", "PME forward FFT"},
                                      {"mesh/solve", "PME solve"},
                                      {"mesh/backward", "PME inverse FFT"},
                                      {"mesh/gather", "PME gather"},
                                      {"mesh/spread_lj", "LJ-PME spread"},
                                      {"mesh/forward_lj", "LJ-PME forward FFT"},
                                      {"mesh/solve_lj", "LJ-PME solve"},
                                      {"mesh/backward_lj", "LJ-PME inverse FFT"},
                                      {"mesh/gather_lj", "LJ-PME gather"},
                                      {"bonded/bonded-kernel", "bonded"},
                                      {"bonded/rare_bonded", "other bonded"},
                                      {"restraints/restraints-kernel", "restraints"},
                                      {"sites/spread_sites", "virtual sites"},
                                      {"lincs/project", "LINCS"},
                                      {"settle/rigid", "SETTLE"},
                                      {"leapfrog/update", "leap-frog"},
                                      {"leapfrog/rotate", "leap-frog, rotation"},
                                      {"/built_in", "built-in kernel"}};

void mdg_stage_label(const char *stage, char label[MDG_NAME_SIZE]) {
  char parts[MDG_NAME_SIZE];
  (void)snprintf(parts, sizeof parts, "%s", stage);
  label[0] = '\0';
  for (char *rest = parts, *part; (part = strsep(&rest, "+"));) {
    const translation *known = MDG_FIND_ROW(stages, part);
    mdg_text_append(label, MDG_NAME_SIZE, "%s%s", known ? known->label : part, rest ? " + " : "");
  }
}

const char *mdg_potential_of_kernel(const char *kernel) {
  const translation *known = MDG_FIND_ROW(potentials, kernel);
  return known ? known->label : NULL;
}

const char *mdg_kernel_label(const char *stage, const char *kernel) {
  char both[2 * MDG_NAME_SIZE];
  (void)snprintf(both, sizeof both, "%s/%s", stage, kernel);
  const translation *known = MDG_FIND_ROW(kernels, both);
  if (known) return known->label;
  const char *potential = strcmp(stage, "forces") == 0 ? mdg_potential_of_kernel(kernel) : NULL;
  return potential ? potential : kernel;
}

/* What is not known, such as a sum of potentials, goes with the stage `forces`. */
int32_t mdg_algorithm_place(const char *label) {
  const int32_t potential_count = MDG_LENGTH_OF(potentials), stage_count = MDG_LENGTH_OF(stages);
  for (int32_t p = 0; p < potential_count; p++)
    if (strcmp(potentials[p].label, label) == 0) return p;
  for (int32_t s = 0; s < stage_count; s++)
    if (strcmp(stages[s].label, label) == 0) return potential_count + s;
  return potential_count;
}

void mdg_short_device_name(const char *name, char brief[MDG_NAME_SIZE]) {
  static const char *const fillers[] = {"(R)", "(TM)", " Processor", " CPU"};
  (void)snprintf(brief, MDG_NAME_SIZE, "%.*s", mdg_length_before(name, " @"), name);
  for (size_t f = 0; f < MDG_LENGTH_OF(fillers); f++)
    for (char *at; (at = strstr(brief, fillers[f]));) {
      const char *rest = at + strlen(fillers[f]);
      memmove(at, rest, strlen(rest) + 1);
    }
}

void mdg_size_label(const mdg_name_parts *name, char label[MDG_NAME_SIZE]) {
  label[0] = '\0';
  if (name->atom_count < 1) return;
  char digits[24];
  const int length = snprintf(digits, sizeof digits, "%" PRId64, name->atom_count);
  for (int d = 0; d < length; d++)
    mdg_text_append(label, MDG_NAME_SIZE, "%s%c", d > 0 && (length - d) % 3 == 0 ? "," : "", digits[d]);
  mdg_text_append(label, MDG_NAME_SIZE, name->atom_count == 1 ? " atom" : " atoms");
}

void mdg_system_label(const mdg_name_parts *name, char label[MDG_NAME_SIZE]) {
  char size[MDG_NAME_SIZE];
  mdg_size_label(name, size);
  label[0] = '\0';
  mdg_text_append(label, MDG_NAME_SIZE, "%s%s%s", name->case_name, *size ? ", " : "", size);
}

void mdg_format_speedup(double speedup, char text[MDG_NAME_SIZE]) {
  const int decimals = (int)fmin(fmax(0, 1 - floor(log10(speedup))), 9);
  (void)snprintf(text, MDG_NAME_SIZE, "%.*f×", decimals, speedup);
}
