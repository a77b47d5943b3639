#include "harness/cli/options.h"

#include <errno.h>
#include <getopt.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "core/text.h"
#include "harness/run/limits.h"

/* What follows an option, and so the type of its field. The kinds from WORDS on may be repeated. */
typedef enum {
  FLAG,       /* bool */
  WORD,       /* const char * */
  COUNT,      /* int64_t */
  NUMBER,     /* double */
  WORDS,      /* mdg_names */
  COUNTS,     /* mdg_counts, from N[,N...] */
  ASSIGNMENT, /* mdg_settings, from KEY=VALUE */
  TWO_WORDS   /* mdg_settings, from NAME VALUE */
} value_kind;

typedef struct {
  const char *name, *value;
  value_kind kind;
  size_t field;
  const char *help;
  const char *preset; /* the default, as a user would write it */
  double least, most;
} option_entry;

#define INTO(member) .field = offsetof(mdg_arguments, member)

#define QUOTED(words) #words
#define TEXT_OF(number) QUOTED(number)

static const option_entry options[MDG_OPTION_COUNT] = {
    [MDG_OPTION_QUICK] = {"quick", "", FLAG, INTO(quick), "the small sizes (the default)"},
    [MDG_OPTION_FULL] = {"full", "", FLAG, INTO(full), "every size, and scaling; in a self-test, every gate"},
    [MDG_OPTION_STEPS] = {"steps", "N", COUNT, INTO(steps), "steps to take (default: the script's runs, or nsteps)",
                          .most = MDG_LARGEST_COUNT},
    [MDG_OPTION_EVERY] = {"every", "N", COUNT, INTO(every), "steps between lines of the log", "100", 1,
                          MDG_LARGEST_COUNT},
    [MDG_OPTION_FINAL_STATE] = {"final-state", "", FLAG, INTO(final_state),
                                "with --json, also the last box, positions, velocities and forces"},
    [MDG_OPTION_PER_ATOM] = {"per-atom", "", FLAG, INTO(per_atom), "also each atom's energy and virial"},
    [MDG_OPTION_FORCES] = {"forces", "FILE", WORD, INTO(engine.forces),
                           "a LAMMPS dump, a GROMACS .trr, or plain columns"},
    [MDG_OPTION_SHRINK] = {"shrink", "", FLAG, INTO(request.shrink),
                           "cut a failure down to a few atoms, and write their input"},
    [MDG_OPTION_SHRINK_FOLDER] = {"shrink-out", "DIR", WORD, INTO(request.shrink_folder), "where --shrink writes",
                                  MDG_DEFAULT_SHRINK_FOLDER},
    [MDG_OPTION_LMP] = {"lmp", "PATH", WORD, INTO(engine.lmp), "the LAMMPS program (default: from PATH)"},
    [MDG_OPTION_GMX] = {"gmx", "PATH", WORD, INTO(engine.gmx), "the GROMACS program (default: from PATH)"},
    [MDG_OPTION_GATE] = {"gate", "NAME", WORDS, INTO(request.gates), "only this gate; may be repeated"},
    [MDG_OPTION_ENERGY_STEPS] = {"energy-steps", "N", COUNT, INTO(request.energy_steps),
                                 "steps that `energy` fits its drift to (default: a few seconds' worth)", NULL,
                                 MDG_ENERGY_STEPS_RANGE},
    [MDG_OPTION_SELF_TEST] = {"self-test", "", FLAG, INTO(self_test), "seed faults, and say which gates catch each"},
    [MDG_OPTION_SEEDS] = {"seeds", "N|A-B", WORD, INTO(seeds), "with --self-test: count false alarms over these seeds"},
    [MDG_OPTION_SENSITIVITY] = {"sensitivity", "", FLAG, INTO(sensitivity),
                                "find the least force error that is caught"},
    [MDG_OPTION_OUT_FILE] = {"out", "FILE", WORD, INTO(request.out_file), "save the record"},
    [MDG_OPTION_OUT_FOLDER] = {"out", "DIR", WORD, INTO(request.out_folder), "the report's folder", "mdgauge-report"},
    [MDG_OPTION_LABEL] = {"label", "TEXT", WORD, INTO(request.label), "a name for the run, which its record keeps"},
    [MDG_OPTION_IMAGE] = {"image", "pdf|png", WORDS, INTO(images), "also draw the figures as this; may be repeated"},
    [MDG_OPTION_ONE_COLUMN] = {"one-column", "", FLAG, INTO(one_column), "also draw the figures 3.3 inches wide"},
    [MDG_OPTION_CASE] = {"case", "CASE[-ATOMS]", WORDS, INTO(panels),
                         "the figures' next panel (default: the six largest); may be repeated"},
    [MDG_OPTION_ALL_RECORDS] = {"all-records", "", FLAG, INTO(all_records),
                                "show in full even the records that newer ones repeat"},
    [MDG_OPTION_TIME_LIMIT] = {"time-limit", "SECONDS", NUMBER, INTO(request.time_limit),
                               "time to spend timing each case, back end and precision",
                               TEXT_OF(MDG_DEFAULT_TIME_LIMIT), MDG_TIME_LIMIT_RANGE},
    [MDG_OPTION_SCALING] = {"scaling", "", FLAG, INTO(request.scaling),
                            "also time the CPU's step on 1, 2, 4, ... threads"},
    [MDG_OPTION_TUNE] = {"tune", "", FLAG, INTO(request.tune), "find the fastest variants, and check and time those"},
    [MDG_OPTION_PROCESSES] = {"processes", "N", COUNT, INTO(request.processes),
                              "take each repetition from a fresh process (default: 1; 5 to compare)", NULL,
                              MDG_PROCESSES_RANGE},
    [MDG_OPTION_AGAINST] = {"against", "RECORD", WORD, INTO(request.against), "compare with this record"},
    [MDG_OPTION_BISECT] = {"bisect", "", FLAG, INTO(request.bisect),
                           "with --against, exit with 0, 1 or 125 for `git bisect run`"},
    [MDG_OPTION_THRESHOLD] = {"threshold", "PERCENT", NUMBER, INTO(request.threshold), "the least slowdown that counts",
                              TEXT_OF(MDG_DEFAULT_THRESHOLD_PERCENT), MDG_THRESHOLD_RANGE},
    [MDG_OPTION_MARKDOWN] = {"markdown", "", FLAG, INTO(markdown), "print the result as Markdown"},
    [MDG_OPTION_CDASH] = {"cdash", "", FLAG, INTO(cdash), "also print timings and errors as CTest measurements"},
    [MDG_OPTION_RESULTS] = {"results", "DIR", WORD, INTO(night.results), "where each machine has its folder",
                            MDG_DEFAULT_RESULTS},
    [MDG_OPTION_MACHINE] = {"machine", "NAME", WORD, INTO(night.machine),
                            "this machine's folder (default: the device's name)"},
    [MDG_OPTION_RECENT] = {"recent", "N", COUNT, INTO(night.recent), "the most nights that make up a row's baseline",
                           "5", 1, 1000},
    [MDG_OPTION_ACCEPT] = {"accept", "", FLAG, INTO(night.accept),
                           "accept the latest night; with cases, --quick or --full, a new one"},
    [MDG_OPTION_SHARD] = {"shard", "I/N", WORD, INTO(request.shard),
                          "only the I-th of N parts of the run, counted from 1"},
    [MDG_OPTION_SLURM] = {"slurm", "", FLAG, INTO(night.slurm), "run the shards as a Slurm job array, and merge them"},
    [MDG_OPTION_SHARDS] = {"shards", "N", COUNT, INTO(night.shards), "with --slurm, the size of the array (default: 4)",
                           NULL, 1, 1000},
    [MDG_OPTION_SBATCH] = {"sbatch", "KEY=VALUE", ASSIGNMENT, INTO(night.sbatch),
                           "with --slurm, gives sbatch --KEY=VALUE; may be repeated"},
    [MDG_OPTION_ATOMS] = {"atoms", "N", COUNT, INTO(atoms), "the size of the case nearest to N atoms", NULL,
                          MDG_ATOMS_RANGE},
    [MDG_OPTION_ATOMS_LIST] = {"atoms", "N[,N...]", COUNTS, INTO(request.sizes),
                               "the sizes of each case nearest to these", NULL, MDG_ATOMS_RANGE},
    [MDG_OPTION_REPLICATE] = {"replicate", "N", COUNT, INTO(request.replicate), "N x N x N copies of the case", NULL,
                              MDG_ATOMS_RANGE},
    [MDG_OPTION_VAR] = {"var", "NAME VALUE", TWO_WORDS, INTO(request.variables),
                        "a script variable, as LAMMPS's -var; may be repeated"},
    [MDG_OPTION_CONF] = {"conf", "FILE", WORD, INTO(request.conf),
                         "an .mdp's coordinates (default: STEM.gro, then conf.gro)"},
    [MDG_OPTION_TOP] = {"top", "FILE", WORD, INTO(request.top),
                        "an .mdp's topology (default: STEM.top, then topol.top)"},
    [MDG_OPTION_INDEX] = {"index", "FILE", WORD, INTO(request.index),
                          "an .ndx file with the groups that an .mdp names"},
    [MDG_OPTION_MDP] = {"mdp", "KEY=VALUE", ASSIGNMENT, INTO(request.overrides),
                        "replaces a line of an .mdp; may be repeated"},
    [MDG_OPTION_BACKEND] = {"backend", "ref|gpu|PATH.so", WORDS, INTO(request.backends),
                            "a back end or a plug-in; check, bench, suite and nightly take several"},
    [MDG_OPTION_REST] = {"rest", "ref|gpu", WORD, INTO(request.rest),
                         "does the stages that a plug-in lacks (default: ref)"},
    [MDG_OPTION_PLUGIN_TIMEOUT] = {"plugin-timeout", "SECONDS", NUMBER, INTO(request.plugin_timeout),
                                   "the longest that a plug-in may take over one gate or timing",
                                   TEXT_OF(MDG_DEFAULT_PLUGIN_TIMEOUT), MDG_PLUGIN_TIMEOUT_RANGE},
    [MDG_OPTION_PRECISION] = {"precision", "mixed|double", WORD, INTO(request.precision), "the precision"},
    [MDG_OPTION_SET] = {"set", "KEY=VALUE", ASSIGNMENT, INTO(request.variants),
                        "a kernel variant from `mdgauge list`; may be repeated"},
    [MDG_OPTION_GPU_SPLIT] = {"gpu-split", "FRACTION|auto", WORD, INTO(request.gpu_split),
                              "the GPU's share of the atoms; the CPU takes the others at the same time"},
    [MDG_OPTION_THREADS] = {"threads", "N", COUNT, INTO(request.threads),
                            "CPU threads (default: all that OpenMP offers)", NULL, MDG_THREADS_RANGE},
    [MDG_OPTION_DEVICE] = {"device", "N", COUNT, INTO(request.device), "the GPU's number", "0", MDG_DEVICE_RANGE},
    [MDG_OPTION_SEED] = {"seed", "N", COUNT, INTO(request.seed), "the seed of mdgauge's own random choices",
                         TEXT_OF(MDG_DEFAULT_SEED), MDG_SEED_RANGE},
    [MDG_OPTION_REQUIRE_GPU] = {"require-gpu", "", FLAG, INTO(request.require_gpu), "exit with 3 if there is no GPU"},
    [MDG_OPTION_JSON] = {"json", "", FLAG, INTO(json), "print the result as JSON"},
    [MDG_OPTION_HELP] = {"help", "", FLAG, INTO(help), "print this text"}};

_Static_assert(MDG_OPTION_COUNT <= 64, "a set of options is 64 bits");

static bool takes(uint64_t taken, int option) { return (taken | MDG_TAKES(JSON) | MDG_TAKES(HELP)) >> option & 1; }

/* Reads the first `length` characters of `text`. */
static mdg_status read_count(const option_entry *option, const char *text, size_t length, int64_t *count,
                             mdg_error *error) {
  errno = 0;
  *count = strtoll(text, NULL, 10);
  const bool digits = length > 0 && strspn(text, "0123456789") == length;
  if (digits && errno == 0 && (double)*count >= option->least && (double)*count <= option->most) return MDG_OK;
  return MDG_FAIL(error, MDG_ERROR_INPUT, "--%s: '%.*s' is not a whole number from %.0f to %.0f", option->name,
                  (int)length, text, option->least, option->most);
}

static mdg_status read_number(const option_entry *option, const char *text, double *number, mdg_error *error) {
  char *end;
  *number = strtod(text, &end);
  if (!*end && *number >= option->least && *number <= option->most) return MDG_OK;
  return MDG_FAIL(error, MDG_ERROR_INPUT, "--%s: '%s' is not a number from %g to %g", option->name, text, option->least,
                  option->most);
}

/* These three grow a list whose items are the parser's own, though its readers may not change them. */

static mdg_status add_word(mdg_arena *arena, mdg_names *words, const char *word, mdg_error *error) {
  const char **items = (const char **)words->at;
  MDG_RESIZE(arena, items, words->count + 1, error);
  items[words->count++] = word;
  words->at = items;
  return MDG_OK;
}

static mdg_status add_counts(mdg_arena *arena, const option_entry *option, const char *text, mdg_counts *counts,
                             mdg_error *error) {
  for (int64_t *items = (int64_t *)counts->at;; text++) {
    const size_t length = strcspn(text, ",");
    MDG_RESIZE(arena, items, counts->count + 1, error);
    counts->at = items;
    MDG_TRY(read_count(option, text, length, &items[counts->count++], error));
    text += length;
    if (!*text) return MDG_OK;
  }
}

static mdg_status add_setting(mdg_arena *arena, const option_entry *option, mdg_setting setting, mdg_settings *settings,
                              mdg_error *error) {
  for (int64_t i = 0; i < settings->count; i++)
    if (strcmp(settings->at[i].key, setting.key) == 0)
      return MDG_FAIL(error, MDG_ERROR_INPUT, "--%s %s is given twice", option->name, setting.key);
  mdg_setting *items = (mdg_setting *)settings->at;
  MDG_RESIZE(arena, items, settings->count + 1, error);
  items[settings->count++] = setting;
  settings->at = items;
  return MDG_OK;
}

static mdg_status add_assignment(mdg_arena *arena, const option_entry *option, const char *text, mdg_settings *settings,
                                 mdg_error *error) {
  const char *sign = strchr(text, '=');
  if (!sign || sign == text) return MDG_FAIL(error, MDG_ERROR_INPUT, "--%s: '%s' is not KEY=VALUE", option->name, text);
  char *key;
  MDG_TRY(mdg_text_printf(arena, &key, error, "%.*s", (int)(sign - text), text));
  return add_setting(arena, option, (mdg_setting){key, sign + 1}, settings, error);
}

/* A value that looks like an option is one: the real value was forgotten. */
static bool is_value(const char *text) { return text && *text && strncmp(text, "--", 2) != 0; }

static mdg_status store(mdg_arena *arena, const option_entry *option, const char *text, const char *second,
                        mdg_arguments *result, mdg_error *error) {
  void *field = (char *)result + option->field;
  if (option->kind == FLAG) {
    *(bool *)field = true;
    return MDG_OK;
  }
  if (!is_value(text) || (option->kind == TWO_WORDS && !is_value(second)))
    return MDG_FAIL(error, MDG_ERROR_INPUT, "--%s needs %s", option->name, option->value);
  switch (option->kind) {
    case COUNT:
      return read_count(option, text, strlen(text), field, error);
    case NUMBER:
      return read_number(option, text, field, error);
    case WORDS:
      return add_word(arena, field, text, error);
    case COUNTS:
      return add_counts(arena, option, text, field, error);
    case ASSIGNMENT:
      return add_assignment(arena, option, text, field, error);
    case TWO_WORDS:
      return add_setting(arena, option, (mdg_setting){text, second}, field, error);
    default:
      *(const char **)field = text;
      return MDG_OK;
  }
}

/* Whether `word` is --NAME or --NAME=VALUE. getopt_long also takes abbreviations, which a new option would break. */
static bool spells(const char *word, const option_entry *option) {
  const size_t length = strlen(option->name);
  return strncmp(word, "--", 2) == 0 && strncmp(word + 2, option->name, length) == 0 &&
         (!word[2 + length] || word[2 + length] == '=');
}

static mdg_status refuse(const char *command, const char *word, uint64_t taken, mdg_error *error) {
  mdg_option_text option;
  if (mdg_options_find(taken, word, &option)) {
    if (!option.value_count) return MDG_FAIL(error, MDG_ERROR_INPUT, "--%s takes no value", option.name);
    return MDG_FAIL(error, MDG_ERROR_INPUT, "--%s needs %s", option.name, option.value);
  }
  return MDG_FAIL(error, MDG_ERROR_INPUT, "%s does not take %.*s; see `mdgauge %s --help`", command,
                  (int)strcspn(word, "="), word, command);
}

/* What getopt_long returns for an operand and, plus its number, for an option. */
enum { OPERAND = 1, FIRST_OPTION = 256 };

mdg_status mdg_arguments_parse(mdg_arena *arena, int count, char **words, uint64_t taken, mdg_arguments *result,
                               mdg_error *error) {
  *result = (mdg_arguments){.steps = -1};
  mdg_default_request(&result->request, sizeof result->request);
  struct option known[MDG_OPTION_COUNT + 1] = {{0}};
  for (int o = 0, n = 0; o < MDG_OPTION_COUNT; o++) {
    if (options[o].preset && takes(taken, o))
      MDG_TRY(store(arena, &options[o], options[o].preset, NULL, result, error));
    const int argument = options[o].kind == FLAG ? no_argument : required_argument;
    if (takes(taken, o)) known[n++] = (struct option){options[o].name, argument, NULL, FIRST_OPTION + o};
  }
  bool given[MDG_OPTION_COUNT] = {false};
  /* "-" keeps the words in order, so that the one after an option's value can be taken too; ":" silences getopt. */
  for (int at = optind, code; (code = getopt_long(count, words, "-:h", known, NULL)) != -1; at = optind) {
    const int o = code - FIRST_OPTION;
    if (code == OPERAND) {
      MDG_TRY(add_word(arena, &result->operands, optarg, error));
    } else if (code == 'h') {
      result->help = true;
    } else if (o < 0 || !spells(words[at], &options[o])) {
      return refuse(words[0], words[at], taken, error);
    } else if (given[o] && options[o].kind != FLAG && options[o].kind < WORDS) {
      return MDG_FAIL(error, MDG_ERROR_INPUT, "--%s is given twice", options[o].name);
    } else {
      given[o] = true;
      const char *second = options[o].kind == TWO_WORDS && optind < count ? words[optind++] : NULL;
      MDG_TRY(store(arena, &options[o], optarg, second, result, error));
    }
  }
  while (optind < count) MDG_TRY(add_word(arena, &result->operands, words[optind++], error));
  result->request.cases = result->operands;
  if (result->atoms) result->request.sizes = (mdg_counts){&result->atoms, 1};
  return MDG_OK;
}

static mdg_status spell_repeated(mdg_arena *arena, const option_entry *option, const void *field, mdg_argv *words,
                                 mdg_error *error) {
  const mdg_names *texts = field;
  const mdg_counts *counts = field;
  const mdg_settings *settings = field;
  const int64_t count = option->kind == WORDS ? texts->count : option->kind == COUNTS ? counts->count : settings->count;
  for (int64_t i = 0; i < count; i++) {
    MDG_TRY(mdg_add_word(arena, words, error, "--%s", option->name));
    if (option->kind == WORDS) {
      MDG_TRY(mdg_add_word(arena, words, error, "%s", texts->at[i]));
    } else if (option->kind == COUNTS) {
      MDG_TRY(mdg_add_word(arena, words, error, "%" PRId64, counts->at[i]));
    } else if (option->kind == ASSIGNMENT) {
      MDG_TRY(mdg_add_word(arena, words, error, "%s=%s", settings->at[i].key, settings->at[i].value));
    } else {
      MDG_TRY(mdg_add_word(arena, words, error, "%s", settings->at[i].key));
      MDG_TRY(mdg_add_word(arena, words, error, "%s", settings->at[i].value));
    }
  }
  return MDG_OK;
}

static mdg_status spell(mdg_arena *arena, const option_entry *option, const void *field, mdg_argv *words,
                        mdg_error *error) {
  switch (option->kind) {
    case FLAG:
      return *(const bool *)field ? mdg_add_word(arena, words, error, "--%s", option->name) : MDG_OK;
    case WORD:
      if (!*(const char *const *)field) return MDG_OK;
      return mdg_add_word(arena, words, error, "--%s=%s", option->name, *(const char *const *)field);
    case COUNT:
      if ((double)*(const int64_t *)field < option->least) return MDG_OK;
      return mdg_add_word(arena, words, error, "--%s=%" PRId64, option->name, *(const int64_t *)field);
    case NUMBER:
      if (!option->preset && *(const double *)field == 0) return MDG_OK;
      return mdg_add_word(arena, words, error, "--%s=%.15g", option->name, *(const double *)field);
    default:
      return spell_repeated(arena, option, field, words, error);
  }
}

mdg_status mdg_arguments_spell(mdg_arena *arena, const mdg_arguments *arguments, uint64_t taken, mdg_argv *words,
                               mdg_error *error) {
  for (int o = 0; o < MDG_OPTION_COUNT; o++)
    if (taken >> o & 1) MDG_TRY(spell(arena, &options[o], (const char *)arguments + options[o].field, words, error));
  MDG_TRY(mdg_add_word(arena, words, error, "--"));
  for (int64_t i = 0; i < arguments->operands.count; i++)
    MDG_TRY(mdg_add_word(arena, words, error, "%s", arguments->operands.at[i]));
  return MDG_OK;
}

bool mdg_options_next(uint64_t taken, int *at, mdg_option_text *text) {
  while (*at < MDG_OPTION_COUNT && !takes(taken, *at)) ++*at;
  if (*at == MDG_OPTION_COUNT) return false;
  const option_entry *option = &options[*at];
  const int value_count = (option->kind != FLAG) + (option->kind == TWO_WORDS);
  *text =
      (mdg_option_text){(mdg_option)(*at)++, value_count, option->name, option->value, option->help, option->preset};
  return true;
}

bool mdg_options_find(uint64_t taken, const char *word, mdg_option_text *text) {
  for (int at = 0; mdg_options_next(taken, &at, text);)
    if (spells(word, &options[text->id])) return true;
  return false;
}
