/* The options of every command. Adding one takes a name here, a member below or in the request, and a line in
 * options.c. */
#ifndef MDG_HARNESS_CLI_OPTIONS_H
#define MDG_HARNESS_CLI_OPTIONS_H

#include "core/words.h"
#include "harness/run/call.h"

/* In the order that --help shows them. */
typedef enum {
  MDG_OPTION_QUICK,
  MDG_OPTION_FULL,
  MDG_OPTION_STEPS,
  MDG_OPTION_EVERY,
  MDG_OPTION_FINAL_STATE,
  MDG_OPTION_PER_ATOM,
  MDG_OPTION_FORCES,
  MDG_OPTION_SHRINK,
  MDG_OPTION_SHRINK_FOLDER,
  MDG_OPTION_LMP,
  MDG_OPTION_GMX,
  MDG_OPTION_GATE,
  MDG_OPTION_ENERGY_STEPS,
  MDG_OPTION_SELF_TEST,
  MDG_OPTION_SEEDS,
  MDG_OPTION_SENSITIVITY,
  MDG_OPTION_OUT_FILE,
  MDG_OPTION_OUT_FOLDER,
  MDG_OPTION_LABEL,
  MDG_OPTION_IMAGE,
  MDG_OPTION_ONE_COLUMN,
  MDG_OPTION_CASE,
  MDG_OPTION_ALL_RECORDS,
  MDG_OPTION_TIME_LIMIT,
  MDG_OPTION_SCALING,
  MDG_OPTION_TUNE,
  MDG_OPTION_PROCESSES,
  MDG_OPTION_AGAINST,
  MDG_OPTION_BISECT,
  MDG_OPTION_THRESHOLD,
  MDG_OPTION_MARKDOWN,
  MDG_OPTION_CDASH,
  MDG_OPTION_RESULTS,
  MDG_OPTION_MACHINE,
  MDG_OPTION_RECENT,
  MDG_OPTION_ACCEPT,
  MDG_OPTION_SHARD,
  MDG_OPTION_SLURM,
  MDG_OPTION_SHARDS,
  MDG_OPTION_SBATCH,
  MDG_OPTION_ATOMS,
  MDG_OPTION_ATOMS_LIST,
  MDG_OPTION_REPLICATE,
  MDG_OPTION_VAR,
  MDG_OPTION_CONF,
  MDG_OPTION_TOP,
  MDG_OPTION_INDEX,
  MDG_OPTION_MDP,
  MDG_OPTION_BACKEND,
  MDG_OPTION_REST,
  MDG_OPTION_PLUGIN_TIMEOUT,
  MDG_OPTION_PRECISION,
  MDG_OPTION_SET,
  MDG_OPTION_GPU_SPLIT,
  MDG_OPTION_THREADS,
  MDG_OPTION_DEVICE,
  MDG_OPTION_SEED,
  MDG_OPTION_REQUIRE_GPU,
  MDG_OPTION_JSON,
  MDG_OPTION_HELP,
  MDG_OPTION_COUNT
} mdg_option;

#define MDG_DEFAULT_RESULTS "results"

/* Sets of options are bit masks. */
#define MDG_TAKES(name) (UINT64_C(1) << MDG_OPTION_##name)
#define MDG_TARGET_OPTIONS                                                                               \
  (MDG_TAKES(BACKEND) | MDG_TAKES(PRECISION) | MDG_TAKES(SET) | MDG_TAKES(THREADS) | MDG_TAKES(DEVICE) | \
   MDG_TAKES(GPU_SPLIT) | MDG_TAKES(SEED) | MDG_TAKES(REQUIRE_GPU) | MDG_TAKES(REST))
#define MDG_CASE_OPTIONS \
  (MDG_TAKES(REPLICATE) | MDG_TAKES(VAR) | MDG_TAKES(CONF) | MDG_TAKES(TOP) | MDG_TAKES(INDEX) | MDG_TAKES(MDP))
#define MDG_CHECK_OPTIONS                                                                              \
  (MDG_TAKES(GATE) | MDG_TAKES(ENERGY_STEPS) | MDG_TAKES(PLUGIN_TIMEOUT) | MDG_TAKES(OUT_FILE) |       \
   MDG_TAKES(ATOMS_LIST) | MDG_TAKES(CDASH) | MDG_TAKES(SHARD) | MDG_TAKES(LABEL) | MDG_CASE_OPTIONS | \
   MDG_TARGET_OPTIONS)

/* A parsed command line. An option that was not given is zero or NULL, unless options.c has a default for it. */
typedef struct {
  mdg_names operands;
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
  mdg_names images, panels;
} mdg_arguments;

/* `words[0]` is the command, which takes --json, --help and the options in `taken`. The result points into `words`. */
mdg_status mdg_arguments_parse(mdg_arena *arena, int count, char **words, uint64_t taken, mdg_arguments *result,
                               mdg_error *error);

/* Adds the words that give these arguments back: the options in `taken`, then the operands. */
mdg_status mdg_arguments_spell(mdg_arena *arena, const mdg_arguments *arguments, uint64_t taken, mdg_argv *words,
                               mdg_error *error);

/* An option as help and completion see it. */
typedef struct {
  mdg_option id;
  int value_count; /* the words that follow it */
  const char *name, *value, *help;
  const char *preset; /* the default, as a user would write it; may be NULL */
} mdg_option_text;

/* Steps through --json, --help and the options in `taken`. `*at` starts at 0. Returns false after the last. */
bool mdg_options_next(uint64_t taken, int *at, mdg_option_text *text);

/* Finds among them the option of a word that is --NAME or --NAME=VALUE. */
bool mdg_options_find(uint64_t taken, const char *word, mdg_option_text *text);

#endif
