/* Every key of an .mdp file, by what becomes of it. */
#include <string.h>

#include "harness/engines/gromacs/reader.h"

/* Other files fetch these. */
static const char read_keys[] =
    "include|define|integrator|dt|nsteps|mts|comm-mode|nstcomm|comm-grps|ld-seed|coulombtype|coulomb-modifier|rcoulomb|"
    "epsilon-r|epsilon-rf|vdwtype|vdw-modifier|rvdw-switch|rvdw|dispcorr|fourierspacing|fourier-nx|fourier-ny|"
    "fourier-nz|pme-order|ewald-rtol|ewald-rtol-lj|lj-pme-comb-rule|tcoupl|nsttcouple|tc-grps|tau-t|ref-t|pcoupl|"
    "pcoupltype|nstpcouple|tau-p|compressibility|ref-p|annealing|gen-vel|gen-temp|gen-seed|constraints|"
    "constraint-algorithm|continuation|lincs-order|lincs-iter|lincs-warnangle|nh-chain-length|mass-repartition-factor|"
    "refcoord-scaling|ensemble-temperature|ensemble-temperature-setting";

/* Each of these must be off, which is the value given, zero, or no value. */
static const struct {
  const char *keys, *off;
} switches[] = {{"pbc", "xyz"},
                {"cutoff-scheme", "verlet"},
                {"ewald-geometry", "3d"},
                {"fmm-backend", "inactive"},
                {"implicit-solvent|qmmm|morse|pull|awh|rotation|disre|orire|free-energy|simulated-tempering|swapcoords|"
                 "adress",
                 "no"},
                {"density-guided-simulation-active|qmmm-cp2k-active|colvars-active|nnpot-active", "no|false"},
                {"epsilon-surface|nwall|cos-acceleration|deform|accelerate|energygrp-excl|energygrp-table|freezegrps|"
                 "electric-field-x|electric-field-y|electric-field-z|e-x|e-y|e-z",
                 ""}};

/* These belong to a method that is off or refused, and so do nothing. */
static const char dormant_keys[] =
    "mts-*|bd-fric|emtol|emstep|niter|fcstep|nstcgsteep|nbfgscorr|rtpi|rcoulomb-switch|table-extension|"
    "qmmm-*|annealing-*|shake-sor|shake-tol|wall-*|pull-*|awh*|rot-*|disre-*|orire-*|nstdisreout|"
    "nstorireout|couple-*|init-lambda*|delta-lambda|nstdhdl|fep-lambdas|foreign-lambda|mass-lambdas|coul-lambdas|"
    "vdw-lambdas|bonded-lambdas|restraint-lambdas|temperature-lambdas|calc-lambda-neighbors|dhdl-*|sc-*|dh-hist-*|"
    "separate-dhdl-file|acc-grps|freezedim|simulated-tempering-scaling|sim-temp-*|density-guided-simulation-*|"
    "user1-grps|user2-grps|userint*|userreal*|imd-group";

/* So do these, of expanded ensembles and ion swapping, which grompp knows only while their method is on. */
static const char conditional_keys[] =
    "nstexpanded|lmc-*|mc-temperature|wl-*|init-wl-*|weight-equil-*|weight-c-range|mininum-var-min|"
    "nst-transition-matrix|symmetrized-transition-matrix|swap-frequency|split-group*|massw-split*|solvent-group|"
    "coupl-steps|iontype*|threshold|cyl0-*|cyl1-*|bulk-offset*";

/* Keys that came after GROMACS 2022. Those that are among the switches must be off, and the rest then do nothing. */
static const char recent_keys[] = "colvars-*|nnpot-*|fmm-*|deform-init-flow";

static const char obsolete_keys[] =
    "title|cpp|domain-decomposition|andersen-seed|dihre|dihre-fc|dihre-tau|nstdihreout|nstcheckpoint|optimize-fft|"
    "adress-*|rlistlong|nstcalclr|gb-*|nstgbradii|rgbradii|sa-algorithm|sa-surface-tension|ns-type|qmmethod|qmmmscheme|"
    "qmbasis|qmcharge|qmmult|sh|casorbitals|caselectrons|saon|saoff|sasteps|mmchargescalefactor|bopt|bts|e-xt|e-yt|e-"
    "zt";

static const struct {
  const char *keys, *note;
} noted[] = {
    {"tinit|init-step|simulation-part|nstxout|nstvout|nstfout|nstlog|nstcalcenergy|nstenergy|nstxout-compressed|"
     "nstxtcout|compressed-x-precision|xtc-precision|compressed-x-grps|xtc-grps|energygrps|"
     "print-nose-hoover-chain-variables",
     "ignored, as output"},
    {"periodic-molecules", "ignored, as bonded atoms are always taken at their nearest images"},
    {"nstlist|rlist|verlet-buffer-tolerance|verlet-buffer-drift|verlet-buffer-pressure-tolerance",
     "ignored, as lists are exact and rebuilt on displacement"},
    {obsolete_keys, "ignored, as obsolete"}};

static bool is_among(const char *keys, const mdg_words *line) { return mdg_gmx_choice_index(keys, line->subject) >= 0; }

bool mdg_gmx_is_needless_key(const char *key) {
  return mdg_gmx_choice_index(conditional_keys, key) >= 0 || mdg_gmx_choice_index(recent_keys, key) >= 0 ||
         mdg_gmx_choice_index(obsolete_keys, key) >= 0;
}

bool mdg_gmx_is_idle_key(const char *key) {
  for (size_t n = 0; n < MDG_LENGTH_OF(switches); n++)
    if (mdg_gmx_choice_index(switches[n].keys, key) >= 0) return false;
  if (mdg_gmx_choice_index(read_keys, key) >= 0) return false;
  return mdg_gmx_choice_index(dormant_keys, key) >= 0 || mdg_gmx_is_needless_key(key);
}

static mdg_status require_off(const mdg_words *line, const char *off) {
  for (int64_t n = 0; n < line->count; n++) {
    double number;
    const char *word = line->word[n];
    if (*off ? mdg_gmx_choice_index(off, word) >= 0 : mdg_text_to_real(word, &number) && number == 0) continue;
    return MDG_BAD(line, "'%.80s' is not supported%s%s", word, *off ? "; expected " : "", off);
  }
  return MDG_OK;
}

static mdg_status screen(const mdg_words *line) {
  for (size_t n = 0; n < MDG_LENGTH_OF(switches); n++)
    if (is_among(switches[n].keys, line)) return require_off(line, switches[n].off);
  bool known = is_among(read_keys, line) || is_among(dormant_keys, line) || mdg_gmx_is_needless_key(line->subject);
  for (size_t n = 0; n < MDG_LENGTH_OF(noted); n++) known |= is_among(noted[n].keys, line);
  return known ? MDG_OK : MDG_BAD(line, "there is no such key, or it is not supported");
}

static void note_keys(const mdg_gmx *gmx, const char *keys, const char *note) {
  char list[512] = "";
  mdg_words first = {0};
  for (int64_t n = 0; n < gmx->mdp.count; n++) {
    const mdg_words *line = &gmx->mdp.at[n];
    if (!is_among(keys, line)) continue;
    const size_t used = strlen(list);
    if (used == 0) first.place = line->place;
    (void)snprintf(list + used, sizeof list - used, "%s%s", used ? ", " : "", line->subject);
  }
  if (*list) mdg_gmx_note(gmx, &first, "%s: %s", note, list);
}

mdg_status mdg_gmx_screen_keys(const mdg_gmx *gmx) {
  for (int64_t n = 0; n < gmx->mdp.count; n++) MDG_TRY(screen(&gmx->mdp.at[n]));
  /* A .tpr has every key, whether or not its author set it. */
  for (size_t n = 0; n < MDG_LENGTH_OF(noted) && !gmx->tpr; n++) note_keys(gmx, noted[n].keys, noted[n].note);
  return MDG_OK;
}
