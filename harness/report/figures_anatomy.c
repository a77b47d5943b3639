/* What a step is made of: its stages as a stacked bar, and its kernels under the roofline. A panel is a back end. */
#include <math.h>
#include <string.h>

#include "core/json.h"
#include "core/text.h"
#include "core/words.h"
#include "harness/report/figures.h"

enum { MOST_BARS = 8 };

/* In the order of the stack. A stage has the same colour in both figures, and what is not here has the last. */
static const struct {
  const char *stages, *label;
  int32_t colour;
} groups[] = {{"forces|nonbonded", "short-range forces", 1},
              {"mesh", "PME", 2},
              {"bonded", "bonded", 8},
              {"list", "pair search", 4},
              {"lincs", "LINCS", 5},
              {"settle", "SETTLE", 6},
              {"leapfrog", "leap-frog", 7},
              {"", "other", 10}};

static size_t group_of(const mdg_timed *timed) {
  size_t g = 0;
  while (g + 1 < MDG_LENGTH_OF(groups) && mdg_choice_index(groups[g].stages, mdg_stage_of(timed)) < 0) g++;
  return g;
}

static void take_group(size_t group, mdg_curve_key *key) {
  key->style = groups[group].colour;
  key->order = (int32_t)group;
  (void)snprintf(key->label, sizeof key->label, "%s", groups[group].label);
}

/* One back end of one run. */
typedef struct {
  const mdg_figure_source *source;
  const mdg_digest *run;
  const mdg_name_parts *name;
  bool (*is_drawn)(const mdg_digest *run, const mdg_timed *timed);
  bool beside_reference; /* else the reference has a panel only where it is alone */
  int32_t number;        /* of its panel */
} subject;

static bool belongs_to(const subject *of, const mdg_timed *timed) {
  return strcmp(timed->name.target, of->name->target) == 0 && mdg_is_wanted_case(of->source, &timed->name) &&
         of->is_drawn(of->run, timed);
}

static int64_t count_timings(const subject *of) {
  int64_t count = 0;
  MDG_EACH_TIMED (timed, of->run) count += belongs_to(of, timed);
  return count;
}

static bool is_first_of_back_end(const mdg_digest *run, const mdg_timed *timed) {
  const mdg_timed *first = run->timings;
  while (strcmp(first->name.target, timed->name.target) != 0) first++;
  return first == timed;
}

typedef struct {
  subject *at;
  int64_t count, capacity;
} subjects;

/* Unless --select names them, a run has a panel for the back end with the most, and one for its reference. */
static mdg_status add_subjects(subject each, mdg_arena *arena, subjects *all, mdg_error *error) {
  const mdg_figure_source *source = each.source;
  subject usual[2] = {0};
  MDG_EACH_TIMED (timed, each.run) {
    each.name = &timed->name;
    if (!is_first_of_back_end(each.run, timed) || !mdg_is_selected(source, each.run, each.name)) continue;
    if (count_timings(&each) == 0 || mdg_gives_way(source, each.run, each.name)) continue;
    subject *best = &usual[mdg_is_reference(each.name)];
    if (!best->name || count_timings(&each) > count_timings(best)) *best = each;
    if (source->selected.count == 0) continue;
    MDG_RESERVE(arena, all->at, all->capacity, all->count + 1, error);
    all->at[all->count++] = each;
  }
  MDG_RESERVE(arena, all->at, all->capacity, all->count + 2, error);
  if (usual[0].name && !each.beside_reference) usual[1].name = NULL;
  for (int u = 0; u < 2 && source->selected.count == 0; u++)
    if (usual[u].name) all->at[all->count++] = usual[u];
  return MDG_OK;
}

static mdg_curve_key key_of(const subject *of, const char *x_label, const char *y_label) {
  mdg_curve_key key = {.x_label = x_label, .y_label = y_label};
  (void)snprintf(key.panel, sizeof key.panel, "%d", of->number);
  mdg_label_back_end(of->source, of->run, of->name, key.title);
  return key;
}

/* Panels of two runs that have come out under one title are told apart by their runs' numbers. */
static void number_namesakes(const subjects *all, mdg_plot *plot) {
  for (mdg_curve *curve = plot->curves; curve < plot->curves + plot->count; curve++)
    for (const mdg_curve *other = plot->curves; other < plot->curves + plot->count; other++) {
      if (other->panel == curve->panel || strcmp(other->key.title, curve->key.title) != 0) continue;
      const subject *of = &all->at[curve->panel - 1];
      (void)snprintf(curve->key.note, MDG_NAME_SIZE, "run %td", of->run - of->source->runs + 1);
    }
}

/* `each` has the source and the rules. */
static mdg_status compose(subject each, mdg_status (*add_panel)(const subject *, mdg_plot *, mdg_error *),
                          mdg_plot *plot, mdg_error *error) {
  subjects all = {0};
  MDG_EACH_RUN (run, each.source) {
    each.run = run;
    MDG_TRY(add_subjects(each, plot->arena, &all, error));
  }
  for (int32_t s = 0; s < all.count && s < MDG_MOST_PANELS; s++) {
    all.at[s].number = s + 1;
    MDG_TRY(add_panel(&all.at[s], plot, error));
  }
  if (all.count > 1) number_namesakes(&all, plot);
  return MDG_OK;
}

/* The stacked step */

static bool is_stage_of(const mdg_timed *timed, const mdg_timed *step) {
  return !timed->is_kernel && timed != step && timed->time.median > 0 && mdg_same_run(&timed->name, &step->name);
}

/* A plug-in times only the stages that it does itself. */
static bool is_stacked(const mdg_digest *run, const mdg_timed *step) {
  if (!mdg_is_stage(step, "step") || !(step->time.median > 0)) return false;
  const json_t *plugin = mdg_plugin_of(run, &step->name);
  if (*mdg_rest_of(plugin)) return false;
  MDG_EACH_TIMED (timed, run)
    if (is_stage_of(timed, step)) return true;
  return false;
}

/* What tells one kind of system from another: its potentials and its stages. */
static void describe_makeup(const mdg_digest *run, const mdg_timed *step, char makeup[MDG_NAME_SIZE]) {
  makeup[0] = '\0';
  MDG_EACH_TIMED (timed, run)
    if (is_stage_of(timed, step)) mdg_text_append(makeup, MDG_NAME_SIZE, "%s;", timed->stage_label);
}

/* Each case that is asked for has a bar, or else each kind of system. */
static bool is_largest_of_kind(const subject *of, const mdg_timed *step) {
  char makeup[MDG_NAME_SIZE], other_makeup[MDG_NAME_SIZE];
  describe_makeup(of->run, step, makeup);
  MDG_EACH_TIMED (other, of->run) {
    const int64_t excess = other->name.atom_count - step->name.atom_count;
    if (excess < 0 || (excess == 0 && other >= step) || !belongs_to(of, other)) continue;
    if (strcmp(other->name.case_name, step->name.case_name) == 0) return false;
    describe_makeup(of->run, other, other_makeup);
    if (of->source->cases.count == 0 && strcmp(makeup, other_makeup) == 0) return false;
  }
  return true;
}

/* The step's own point has style 0, and carries the row's text. */
static mdg_status add_stack(const subject *of, const mdg_timed *step, double row, mdg_plot *plot, mdg_error *error) {
  mdg_curve_key key = key_of(of, "", "time (% of the whole step)");
  char *size, *value;
  MDG_NEW(plot->arena, size, MDG_NAME_SIZE, error);
  mdg_size_label(&step->name, size);
  const bool is_long = step->time.median >= 999.5;
  const double time = is_long ? step->time.median / 1000 : step->time.median;
  MDG_TRY(mdg_text_printf(plot->arena, &value, error, "%.*f %s", (time < 99.95) + (time < 9.995), time,
                          is_long ? "ms" : "µs"));
  const mdg_plot_point whole = {row, 100, NAN, NAN, step->name.case_name, step->time.is_noisy, size, value};
  MDG_TRY(mdg_plot_add(plot, &key, whole, error));

  double start = 0;
  for (size_t g = 0; g < MDG_LENGTH_OF(groups); g++) {
    mdg_plot_point part = {row, .low = start};
    MDG_EACH_TIMED (timed, of->run) {
      if (!is_stage_of(timed, step) || group_of(timed) != g) continue;
      part.y += 100 * timed->time.median / step->time.median;
      part.is_noisy |= timed->time.is_noisy;
    }
    part.high = start += part.y;
    take_group(g, &key);
    if (part.y > 0) MDG_TRY(mdg_plot_add(plot, &key, part, error));
  }
  return MDG_OK;
}

static mdg_status add_stacks(const subject *of, mdg_plot *plot, mdg_error *error) {
  const mdg_timed **steps;
  int64_t count = 0;
  MDG_NEW(plot->arena, steps, of->run->timing_count, error);
  MDG_EACH_TIMED (step, of->run)
    if (belongs_to(of, step) && is_largest_of_kind(of, step)) steps[count++] = step;
  int row = 0;
  for (int64_t s = 0; s < count; s++) {
    int larger = 0;
    for (int64_t other = 0; other < count; other++) larger += steps[other]->name.atom_count > steps[s]->name.atom_count;
    if (larger < MOST_BARS || of->source->cases.count > 0) MDG_TRY(add_stack(of, steps[s], ++row, plot, error));
  }
  return MDG_OK;
}

mdg_status mdg_compose_stages(const mdg_figure_source *source, mdg_plot *plot, mdg_error *error) {
  return compose((subject){source, .is_drawn = is_stacked, .beside_reference = true}, add_stacks, plot, error);
}

/* The roofline */

static bool is_positive(const json_t *row, const char *key) {
  const double value = mdg_json_get_number(row, key);
  return value > 1e-3 && value < 1e30;
}

static bool has_rates(const json_t *row) { return is_positive(row, "flops") && is_positive(row, "bytes_per_second"); }

static bool is_under_roof(const mdg_digest *run, const mdg_timed *timed) {
  return timed->is_kernel && timed->time.median > 0 && has_rates(timed->row) &&
         has_rates(mdg_device_of(run, &timed->name));
}

/* LJ-PME runs the kernels of PME on a second grid. */
static const char *kernel_of(const mdg_timed *timed) {
  const char *label = mdg_timed_label(timed);
  return strncmp(label, "LJ-PME", strlen("LJ-PME")) == 0 ? label + strlen("LJ-") : label;
}

static bool is_largest_of_kernel(const subject *of, const mdg_timed *timed) {
  MDG_EACH_TIMED (other, of->run) {
    const int64_t excess = other->name.atom_count - timed->name.atom_count;
    if (excess < 0 || (excess == 0 && other >= timed) || !belongs_to(of, other)) continue;
    if (strcmp(kernel_of(other), kernel_of(timed)) == 0) return false;
  }
  return true;
}

static mdg_status format_peak(mdg_arena *arena, double rate, const char *unit, char **text, mdg_error *error) {
  const bool is_tera = rate >= 1e12;
  const double shown = rate / (is_tera ? 1e12 : 1e9);
  return mdg_text_printf(arena, text, error, "%.*f %c%s", shown < 9.95, shown, is_tera ? 'T' : 'G', unit);
}

/* The roof is one point of style 0, at its ridge. Its name and its note say what the two peaks are. */
static mdg_status add_roof(const subject *of, const mdg_curve_key *key, mdg_plot *plot, mdg_error *error) {
  const json_t *device = mdg_device_of(of->run, of->name);
  const double flops = mdg_json_get_number(device, "flops"), bytes = mdg_json_get_number(device, "bytes_per_second");
  char *slope, *top;
  MDG_TRY(format_peak(plot->arena, bytes, "B/s", &slope, error));
  MDG_TRY(format_peak(plot->arena, flops, "FLOP/s", &top, error));
  return mdg_plot_add(plot, key, (mdg_plot_point){flops / bytes, flops / 1e9, NAN, NAN, slope, .note = top}, error);
}

static mdg_status add_kernels(const subject *of, mdg_plot *plot, mdg_error *error) {
  mdg_curve_key key = key_of(of, "arithmetic intensity (FLOP/B)", "performance (GFLOP/s)");
  MDG_TRY(add_roof(of, &key, plot, error));
  MDG_EACH_TIMED (timed, of->run) {
    if (!belongs_to(of, timed) || !is_largest_of_kernel(of, timed)) continue;
    const double flops = mdg_json_get_number(timed->row, "flops");
    const double intensity = flops / mdg_json_get_number(timed->row, "bytes_per_second");
    take_group(group_of(timed), &key);
    const mdg_plot_point point = {
        intensity, flops / 1e9, NAN, NAN, mdg_timed_label(timed), timed->time.is_noisy, timed->name.system};
    MDG_TRY(mdg_plot_add(plot, &key, point, error));
  }
  return MDG_OK;
}

mdg_status mdg_compose_roofline(const mdg_figure_source *source, mdg_plot *plot, mdg_error *error) {
  return compose((subject){source, .is_drawn = is_under_roof}, add_kernels, plot, error);
}
