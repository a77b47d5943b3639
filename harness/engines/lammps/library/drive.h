/* Giving a script to LAMMPS one command at a time, up to the first that would move atoms. */
#ifndef MDG_HARNESS_ENGINES_LAMMPS_LIBRARY_DRIVE_H
#define MDG_HARNESS_ENGINES_LAMMPS_LIBRARY_DRIVE_H

#include "core/text.h"
#include "harness/engines/lammps/library/api.h"
#include "harness/engines/lammps/library/mirror.h"

/* A command with its variables replaced. */
typedef struct {
  char **word;        /* without their quotes */
  const char **quote; /* what each was in: "", or one or three quotation marks */
  int64_t count;
  bool before_box;
  bool is_restored; /* it only names the styles of a restart file, and has no `quote` */
} mdg_lmp_command;

/* The commands that were obeyed, since the last `clear`. */
typedef struct {
  mdg_lmp_command *at;
  int64_t count, capacity;
  mdg_place end;       /* where the script was left */
  bool is_cut_short;   /* that is at a minimisation or the like, and not at its first run or its end */
  char thermostat[32]; /* a pair style whose temperature was set to 0; empty if there is none */
} mdg_lmp_transcript;

mdg_status mdg_lmp_drive(mdg_arena *arena, const mdg_liblammps *library, const mdg_mirror *mirror, const char *script,
                         mdg_lmp_transcript *transcript, mdg_error *error);

/* The command as one line. */
mdg_status mdg_lmp_spell(mdg_arena *arena, const mdg_lmp_command *command, char **line, mdg_error *error);

/* Whether it has a word at `index`, and that fits a pattern such as "run|temper*". */
bool mdg_lmp_word_is(const mdg_lmp_command *command, int64_t index, const char *patterns);
static inline bool mdg_lmp_is(const mdg_lmp_command *command, const char *patterns) {
  return mdg_lmp_word_is(command, 0, patterns);
}

/* The styles of dissipative particle dynamics, whose first setting is a temperature. */
#define MDG_LMP_DPD_STYLES "dpd?(/ext|/fdt|/coul/slater/long)?(/tstat)?(/omp|/gpu|/intel|/kk)"

/* The last command of this name; NULL if there is none. */
const mdg_lmp_command *mdg_lmp_last(const mdg_lmp_transcript *transcript, const char *patterns);

#endif
