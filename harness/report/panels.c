/* Which panels a figure keeps. A full run has some sixty systems, and a page has room for six. */
#include <string.h>

#include "harness/report/plot.h"

typedef struct {
  const char *id, *case_name;
  int64_t atoms, curve_count;
  bool is_evidence;
  int32_t place; /* in the figure, from 1; 0 if it is left out */
} panel;

typedef struct {
  panel *at, *end;
  bool by_size;
} panels;

static bool is_better(const panels *all, const panel *a, const panel *b) {
  if (!b) return true;
  if (a->is_evidence != b->is_evidence) return a->is_evidence;
  return all->by_size || a->curve_count == b->curve_count ? a->atoms > b->atoms : a->curve_count > b->curve_count;
}

/* A panel of all sizes of a case has the case's name as its id, and answers to any size. */
static bool answers_to(const panel *p, const char *name) {
  if (strcmp(p->case_name, name) == 0 || strcmp(p->id, name) == 0) return true;
  const mdg_name_parts parts = mdg_parse_name(name);
  return strcmp(p->id, p->case_name) == 0 && strcmp(p->id, parts.case_name) == 0;
}

static panel *best_named(const panels *all, const char *name) {
  panel *best = NULL;
  for (panel *p = all->at; p < all->end; p++)
    if (answers_to(p, name) && is_better(all, p, best)) best = p;
  return best;
}

/* water-pme and water-rf are of one family. */
static bool has_family_placed(const panels *all, const panel *candidate) {
  const size_t length = strcspn(candidate->case_name, "-");
  for (const panel *p = all->at; p < all->end; p++)
    if (p->place && strcspn(p->case_name, "-") == length && strncmp(p->case_name, candidate->case_name, length) == 0)
      return true;
  return false;
}

static bool comes_before(const panel *a, const panel *b) {
  if (a->is_evidence != b->is_evidence) return a->is_evidence;
  return a->atoms == b->atoms ? a->curve_count > b->curve_count : a->atoms > b->atoms;
}

static panel *largest_left(const panels *all, bool of_new_family) {
  panel *largest = NULL;
  for (panel *p = all->at; p < all->end; p++) {
    if (p->place || best_named(all, p->case_name) != p) continue;
    if (of_new_family && !p->is_evidence && has_family_placed(all, p)) continue;
    if (!largest || comes_before(p, largest)) largest = p;
  }
  return largest;
}

static int32_t place_panels(const panels *all, mdg_names cases) {
  int32_t placed = 0;
  for (int64_t n = 0; n < (cases.count ? cases.count : MDG_MOST_PANELS); n++) {
    panel *next = cases.count ? best_named(all, cases.at[n]) : largest_left(all, true);
    if (!next && !cases.count) next = largest_left(all, false);
    if (next && !next->place) next->place = ++placed;
  }
  return placed;
}

mdg_status mdg_plot_choose(mdg_plot *plot, mdg_names cases, bool by_size, mdg_error *error) {
  MDG_SCOPED_ARENA(scratch);
  panels all = {.by_size = by_size};
  MDG_NEW(&scratch, all.at, plot->panel_count, error);
  all.end = all.at + plot->panel_count;
  for (int64_t c = 0; c < plot->count; c++) {
    const mdg_curve_key *key = &plot->curves[c].key;
    panel *p = &all.at[plot->curves[c].panel - 1];
    *p = (panel){key->panel, key->case_name, key->atoms > p->atoms ? key->atoms : p->atoms, p->curve_count + 1,
                 p->is_evidence || key->is_evidence};
  }
  plot->panel_count = place_panels(&all, cases);
  int64_t kept = 0;
  for (int64_t c = 0; c < plot->count; c++) {
    plot->curves[c].panel = all.at[plot->curves[c].panel - 1].place;
    if (plot->curves[c].panel) memmove(&plot->curves[kept++], &plot->curves[c], sizeof *plot->curves);
  }
  plot->count = kept;
  return MDG_OK;
}
