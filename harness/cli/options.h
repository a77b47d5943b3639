/* The options of every command. Adding one takes a row of option_table.h, and a member below or in the request. */
#ifndef MDG_HARNESS_CLI_OPTIONS_H
#define MDG_HARNESS_CLI_OPTIONS_H

#include "core/words.h"
#include "harness/run/call.h"

typedef enum {
#define OPTION(id, ...) MDG_OPTION_##id,
#include "harness/cli/option_table.h"
#undef OPTION
  MDG_OPTION_COUNT
} mdg_option;

#define MDG_DEFAULT_RESULTS "results"

/* A bit for each option. */
typedef __uint128_t mdg_option_set;
#define MDG_TAKES(name) ((mdg_option_set)1 << MDG_OPTION_##name)
#define MDG_TARGET_OPTIONS                                                                               \
  (MDG_TAKES(BACKEND) | MDG_TAKES(PRECISION) | MDG_TAKES(SET) | MDG_TAKES(THREADS) | MDG_TAKES(DEVICE) | \
   MDG_TAKES(GPU_SPLIT) | MDG_TAKES(SEED) | MDG_TAKES(REQUIRE_GPU) | MDG_TAKES(REST) | MDG_TAKES(LIBLAMMPS))
#define MDG_CASE_OPTIONS                                                                                          \
  (MDG_TAKES(REPLICATE) | MDG_TAKES(VAR) | MDG_TAKES(CONF) | MDG_TAKES(TOP) | MDG_TAKES(INDEX) | MDG_TAKES(GMX) | \
   MDG_TAKES(RESTRAINTS) | MDG_TAKES(MDP))
#define MDG_CHECK_OPTIONS                                                                              \
  (MDG_TAKES(GATE) | MDG_TAKES(ENERGY_STEPS) | MDG_TAKES(PLUGIN_TIMEOUT) | MDG_TAKES(OUT_FILE) |       \
   MDG_TAKES(ATOMS_LIST) | MDG_TAKES(CDASH) | MDG_TAKES(SHARD) | MDG_TAKES(LABEL) | MDG_CASE_OPTIONS | \
   MDG_TARGET_OPTIONS)

/* A parsed command line. An option that was not given is zero or NULL, unless its row has a default for it. */
typedef struct {
  mdg_names operands;
  int64_t operands_before_dashes; /* those that come before a `--`, or all */
  mdg_request request;
  mdg_night_request night;
  mdg_engine_request engine;
  int64_t atoms; /* of a command that takes one size */
  bool quick, full, json, cdash, markdown, help;
  /* eval and simulate */
  bool final_state, per_atom;
  int64_t steps; /* -1 when not given */
  int64_t every;
  /* The self-test */
  bool self_test, sensitivity;
  const char *seeds;
  /* The report */
  bool one_column, all_records;
  mdg_names images, panels, selected, renames;
  mdg_argv typed[MDG_OPTION_COUNT]; /* the words of each option, or of its default */
} mdg_arguments;

/* `words[0]` is the command, which takes --json, --help and the options in `taken`. The result points into `words`. */
mdg_status mdg_arguments_parse(mdg_arena *arena, int count, char **words, mdg_option_set taken, mdg_arguments *result,
                               mdg_error *error);

/* Adds the words that give these arguments back: the options in `taken`, then the operands. */
mdg_status mdg_arguments_spell(mdg_arena *arena, const mdg_arguments *arguments, mdg_option_set taken, mdg_argv *words,
                               mdg_error *error);

/* An option as help and completion see it. */
typedef struct {
  mdg_option id;
  int value_count; /* the words that follow it */
  const char *name, *value, *help;
  const char *preset; /* the default, as a user would write it; may be NULL */
} mdg_option_text;

/* Steps through --json, --help and the options in `taken`. `*at` starts at 0. Returns false after the last. */
bool mdg_options_next(mdg_option_set taken, int *at, mdg_option_text *text);

/* Finds among them the option of a word that is --NAME or --NAME=VALUE. */
bool mdg_options_find(mdg_option_set taken, const char *word, mdg_option_text *text);

#endif
