/* The report's folder: each figure's data, scripts and images, the tables, then the page. All are made in a hidden
 * folder first, so that a report which cannot be finished leaves the earlier one whole. */
#include "harness/report/report.h"

#include <string.h>

#include "core/json.h"
#include "core/product.h"
#include "harness/report/digest.h"
#include "harness/report/page.h"
#include "harness/report/tables.h"

enum { DEFAULT_GNUPLOT_SECONDS = 60, TIMED_OUT = 124, NOT_FOUND = 127 }; /* the statuses are timeout's */

static const char PRODUCT[] = "report";
static const struct { const char *suffix, *inches; } widths[] = {{"", "7.0"}, {"-1col", "3.3"}};

typedef struct {
  mdg_arena *arena;
  const mdg_report_options *options;
  mdg_figure_source source;
  char folder[PATH_MAX]; /* of the new figures */
  mdg_page page;
} report;

const char *mdg_image_name(mdg_image_kind kind) { return kind == MDG_SVG ? "svg" : kind == MDG_PDF ? "pdf" : "png"; }

static mdg_status copy_script(const char *name, const char *folder, mdg_error *error) {
  MDG_SCOPED_ARENA(scratch);
  char plots[PATH_MAX], path[PATH_MAX], *text = NULL;
  int64_t size = 0;
  MDG_TRY(mdg_data_folder("plots", plots, error));
  MDG_TRY(mdg_path(path, error, "%s/%s.gp", plots, name));
  MDG_TRY(mdg_read_file(&scratch, path, &text, &size, error));
  MDG_TRY(mdg_path(path, error, "%s/%s.gp", folder, name));
  return mdg_write_file(path, mdg_write_string, text, error);
}

/* gnuplot does not check its writes, so the image comes through a pipe. */
static mdg_status draw_image(report *r, int index, mdg_image_kind kind, int width, mdg_error *error) {
  const int32_t seconds = r->options->gnuplot_seconds ? r->options->gnuplot_seconds : DEFAULT_GNUPLOT_SECONDS;
  const char *name = mdg_figures[index].name;
  char script[PATH_MAX], path[PATH_MAX], settings[128], limit[16];
  MDG_TRY(mdg_path(script, error, "%s.gp", name));
  (void)snprintf(limit, sizeof limit, "%d", seconds);
  (void)snprintf(settings, sizeof settings, "image='%s'; width=%s; piped=1", mdg_image_name(kind),
                 widths[width].inches);
  const char *const command[] = {"timeout", "--foreground", "--kill-after=1", limit, "gnuplot", "--default-settings",
                                 "-e",      settings,       script,           NULL};
  mdg_child gnuplot;
  mdg_bytes image;
  const mdg_status status = mdg_run_program_for(r->arena, command, r->folder, &image, &gnuplot, error);
  if (status == MDG_ERROR_MEMORY) return status;
  if (status != MDG_OK || gnuplot.exit_status == NOT_FOUND)
    return MDG_FAIL(error, MDG_ERROR_UNAVAILABLE, "cannot start gnuplot; it and timeout must be on the PATH");
  if (gnuplot.exit_status == TIMED_OUT)
    return MDG_FAIL(error, MDG_ERROR_INPUT, "gnuplot was stopped after %d s on %s", seconds, script);
  if (gnuplot.exit_status != 0 || image.size == 0)
    return MDG_FAIL(error, MDG_ERROR_INPUT, "gnuplot ended with status %d on %s: %s", gnuplot.exit_status, script,
                    gnuplot.output + strspn(gnuplot.output, " \n"));
  if (kind == MDG_SVG) (width == 0 ? r->page.images : r->page.narrow_images)[index] = image.at;
  if (width > 0 && !r->options->one_column) return MDG_OK; /* it is for the page alone */
  MDG_TRY(mdg_path(path, error, "%s/%s%s.%s", r->folder, name, widths[width].suffix, mdg_image_name(kind)));
  return mdg_write_file(path, mdg_write_bytes, &image, error);
}

/* The page's image comes first, so that it survives the failure of another. */
static mdg_status draw(report *r, int index, mdg_error *error) {
  const mdg_figure *figure = &mdg_figures[index];
  const char *const scripts[] = {"style", "panel", figure->name, figure->shared, NULL};
  for (const char *const *script = scripts; *script; script++) MDG_TRY(copy_script(*script, r->folder, error));
  for (mdg_image_kind kind = 0; kind < MDG_IMAGE_KIND_COUNT; kind++) {
    if (kind != MDG_SVG && !r->options->image[kind]) continue;
    MDG_TRY(draw_image(r, index, kind, 0, error));
    if (r->options->one_column || (kind == MDG_SVG && figure->fits_phones))
      MDG_TRY(draw_image(r, index, kind, 1, error));
  }
  return MDG_OK;
}

/* A figure that cannot be drawn costs the report only that figure. */
static mdg_status make_figure(report *r, int index, mdg_error *error) {
  MDG_SCOPED_ARENA(scratch);
  const mdg_figure *figure = &mdg_figures[index];
  mdg_plot plot = {.arena = &scratch};
  MDG_TRY(mdg_figure_gather(figure, &r->source, &plot, error));
  if (plot.count == 0) return MDG_OK;
  char path[PATH_MAX];
  MDG_TRY(mdg_path(path, error, "%s/%s.dat", r->folder, figure->name));
  MDG_TRY(mdg_write_file(path, mdg_plot_write, &plot, error));
  mdg_error *problem = NULL;
  MDG_NEW(r->arena, problem, 1, error);
  const mdg_status status = draw(r, index, problem);
  if (status == MDG_ERROR_FILE || status == MDG_ERROR_MEMORY) return *error = *problem, status;
  if (status != MDG_OK) r->page.problems[index] = problem->message;
  return r->page.images[index] ? mdg_page_note_evidence(&r->page, index, &plot, error) : MDG_OK;
}

static void note_problems(const mdg_page *page, const mdg_log *log) {
  const char *last = "";
  for (int f = 0; f < MDG_FIGURE_COUNT; f++) {
    if (!page->problems[f] || strcmp(page->problems[f], last) == 0) continue;
    last = page->problems[f];
    MDG_NOTE(log, "the report lacks figures: %s", last);
  }
}

static mdg_status check_case(const mdg_page *page, const char *wanted, mdg_error *error) {
  for (const mdg_digest *run = page->digests; run < page->digests + page->judged_count; run++) {
    for (int64_t c = 0; c < run->check_count; c++)
      if (mdg_is_named(&run->checks[c].name, wanted)) return MDG_OK;
    for (int64_t t = 0; t < run->timing_count; t++)
      if (mdg_is_named(&run->timings[t].name, wanted)) return MDG_OK;
  }
  return MDG_FAIL(error, MDG_ERROR_INPUT, "the records have no case '%s'", wanted);
}

static mdg_status check_selected(const mdg_figure_source *source, const char *word, mdg_error *error) {
  MDG_EACH_RUN (run, source) {
    MDG_EACH_CHECK (check, run)
      if (check->verdict != MDG_SKIP && mdg_selects(word, run, &check->name)) return MDG_OK;
    MDG_EACH_TIMED (timed, run)
      if (mdg_selects(word, run, &timed->name)) return MDG_OK;
  }
  return MDG_FAIL(error, MDG_ERROR_INPUT,
                  "--select: the records have no back end or label '%s'; give one as in the tables, such as gpu/mixed",
                  word);
}

static mdg_status check_renames(const mdg_figure_source *source, mdg_error *error) {
  for (int64_t n = 0; n < source->renames.count; n++)
    if (!json_object_get(source->renamed, source->renames.at[n]))
      return MDG_FAIL(error, MDG_ERROR_INPUT,
                      "--rename: '%s' is not OLD=NEW, with OLD a back end, case or label that a figure has",
                      source->renames.at[n]);
  return MDG_OK;
}

static mdg_status find_side_runs(report *r, mdg_error *error) {
  bool *is_aside;
  MDG_NEW(r->arena, is_aside, r->source.run_count, error);
  MDG_EACH_RUN (run, &r->source)
    MDG_EACH_TIMED (timed, run) is_aside[run - r->source.runs] |= mdg_gives_way(&r->source, run, &timed->name);
  r->page.is_aside = is_aside;
  return MDG_OK;
}

static mdg_status name_figure(const mdg_report_options *options, const mdg_figure *figure, mdg_product *product,
                              mdg_error *error) {
  MDG_TRY(mdg_product_add(product, error, "figures/%s.dat", figure->name));
  MDG_TRY(mdg_product_add(product, error, "figures/%s.gp", figure->name));
  if (figure->shared) MDG_TRY(mdg_product_add(product, error, "figures/%s.gp", figure->shared));
  for (mdg_image_kind kind = 0; kind < MDG_IMAGE_KIND_COUNT; kind++) {
    if (kind != MDG_SVG && !options->image[kind]) continue;
    for (int w = 0; w <= options->one_column; w++)
      MDG_TRY(mdg_product_add(product, error, "figures/%s%s.%s", figure->name, widths[w].suffix, mdg_image_name(kind)));
  }
  return MDG_OK;
}

/* Names figures that have no data too, so that a nightly job is not refused on the first night that has a history. */
static mdg_status name_files(const mdg_report_options *options, int32_t run_count, mdg_product *product,
                             mdg_error *error) {
  MDG_TRY(mdg_product_add(product, error, "index.html"));
  MDG_TRY(mdg_product_add(product, error, "figures/style.gp"));
  MDG_TRY(mdg_product_add(product, error, "figures/panel.gp"));
  for (int f = 0; f < MDG_FIGURE_COUNT; f++) MDG_TRY(name_figure(options, &mdg_figures[f], product, error));
  return mdg_name_tables(run_count, "tables", product, error);
}

static mdg_status check_folder(const mdg_product *product, mdg_error *error) {
  MDG_TRY(mdg_check_folder(product->folder, error));
  for (const char *const *part = (const char *const[]){"figures", "tables", NULL}; *part; part++) {
    char path[PATH_MAX];
    MDG_TRY(mdg_path(path, error, "%s/%s", product->folder, *part));
    MDG_TRY(mdg_check_folder(path, error));
  }
  return mdg_product_check(product, error);
}

mdg_status mdg_report_check_folder(const char *folder, mdg_error *error) {
  MDG_SCOPED_ARENA(scratch);
  mdg_product product = {&scratch, folder, PRODUCT};
  MDG_TRY(name_files(&(mdg_report_options){0}, 1, &product, error));
  return check_folder(&product, error);
}

static mdg_status write_all(report *r, const char *folder, mdg_error *error) {
  char path[PATH_MAX];
  MDG_TRY(mdg_path(r->folder, error, "%s/figures", folder));
  for (int f = 0; f < MDG_FIGURE_COUNT; f++) MDG_TRY(make_figure(r, f, error));
  MDG_TRY(check_renames(&r->source, error));
  MDG_TRY(find_side_runs(r, error));
  MDG_TRY(mdg_path(path, error, "%s/tables", folder));
  MDG_TRY(mdg_export_tables(r->page.digests, r->page.run_count, r->page.judged_count, path, error));
  MDG_TRY(mdg_path(path, error, "%s/index.html", folder));
  return mdg_write_file(path, mdg_page_write, &r->page, error);
}

mdg_status mdg_report_write(const mdg_report_options *options, json_t *const *records, int32_t record_count,
                            const char *folder, const mdg_log *log, mdg_error *error) {
  MDG_SCOPED_ARENA(scratch);
  json_auto_t *targets = json_object(), *parts = json_object(), *renamed = json_object(), *evidence = json_object();
  json_auto_t *runs = json_array(), *older = json_array();
  MDG_TRY(mdg_gather_runs(records, record_count, options->all_records, runs, older, error));
  const int32_t count = (int32_t)json_array_size(runs), left_out = (int32_t)json_array_size(older);
  const int32_t judged = options->newest_decides ? count : count + left_out;
  mdg_digest *digests = NULL;
  MDG_NEW(&scratch, digests, judged, error);
  for (int32_t n = 0; n < judged; n++) {
    const json_t *run = n < count ? json_array_get(runs, (size_t)n) : json_array_get(older, (size_t)(n - count));
    MDG_TRY(mdg_digest_make(&scratch, run, &digests[n], error));
  }
  report r = {
      .arena = &scratch,
      .options = options,
      .source = {records, record_count, digests, count, options->cases, options->selected, options->renames,
                 options->all_records, targets, parts, renamed},
      .page = {
          .digests = digests, .run_count = count, .judged_count = judged, .left_out = left_out, .evidence = evidence}};
  for (int64_t c = 0; c < options->cases.count; c++) MDG_TRY(check_case(&r.page, options->cases.at[c], error));
  for (int64_t s = 0; s < options->selected.count; s++)
    MDG_TRY(check_selected(&r.source, options->selected.at[s], error));

  char draft[PATH_MAX];
  __attribute__((cleanup(mdg_stop_finish))) mdg_stop_task removal = {0};
  mdg_product product = {&scratch, folder, PRODUCT};
  MDG_TRY(name_files(options, r.page.judged_count, &product, error));
  MDG_TRY(check_folder(&product, error));
  MDG_TRY(mdg_make_temporary_folder(folder, draft, &removal, error));
  MDG_TRY(write_all(&r, draft, error));
  note_problems(&r.page, log);
  return mdg_product_replace(&product, draft, error);
}
