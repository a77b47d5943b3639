/* The report's folder: each figure's data, script and image, then the page. */
#include "harness/report/report.h"

#include <string.h>
#include <unistd.h>

#include "harness/files.h"
#include "harness/report/page.h"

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

/* What an earlier report left must not pass for part of this one. */
static mdg_status remove_figure(const char *name, const char *folder, mdg_error *error) {
  static const char *const extensions[] = {"dat", "gp", "svg"};
  for (size_t e = 0; e < sizeof extensions / sizeof *extensions; e++) {
    char path[PATH_MAX];
    MDG_TRY(mdg_path(path, error, "%s/%s.%s", folder, name, extensions[e]));
    (void)unlink(path);
  }
  return MDG_OK;
}

static mdg_status draw(mdg_arena *arena, const char *name, const char *folder, char **image, mdg_error *error) {
  MDG_TRY(copy_script("style", folder, error));
  MDG_TRY(copy_script("panel", folder, error));
  MDG_TRY(copy_script(name, folder, error));
  char path[PATH_MAX];
  MDG_TRY(mdg_path(path, error, "%s.gp", name));
  mdg_child gnuplot;
  MDG_TRY(
      mdg_run_program(arena, (const char *[]){"gnuplot", "--default-settings", path, NULL}, folder, &gnuplot, error));
  if (gnuplot.exit_status != 0)
    return MDG_FAIL(error, MDG_ERROR_INPUT, "gnuplot ended with status %d on %s: %s", gnuplot.exit_status, path,
                    gnuplot.output + strspn(gnuplot.output, " \n"));
  int64_t size = 0;
  MDG_TRY(mdg_path(path, error, "%s/%s.svg", folder, name));
  return mdg_read_file(arena, path, image, &size, error);
}

/* A figure that cannot be drawn costs the report only that figure. */
static mdg_status make_figure(mdg_arena *arena, int index, json_t *styles, const char *folder, mdg_page *page,
                              mdg_error *error) {
  const mdg_figure *figure = &mdg_figures[index];
  mdg_plot plot = {.arena = arena};
  for (int32_t r = 0; r < page->record_count; r++) {
    const mdg_figure_source source = {&page->digests[r], page->record_count > 1 ? r + 1 : 0, styles};
    MDG_TRY(figure->gather(&source, &plot, error));
  }
  MDG_TRY(remove_figure(figure->name, folder, error));
  if (plot.count == 0) return MDG_OK;
  char path[PATH_MAX], *image = NULL;
  MDG_TRY(mdg_path(path, error, "%s/%s.dat", folder, figure->name));
  MDG_TRY(mdg_write_file(path, mdg_plot_write, &plot, error));
  mdg_error *problem = NULL;
  MDG_NEW(arena, problem, 1, error);
  if (draw(arena, figure->name, folder, &image, problem) == MDG_OK)
    page->images[index] = image;
  else
    page->problems[index] = problem->message;
  return MDG_OK;
}

static void note_problems(const mdg_page *page, const mdg_log *log) {
  const char *last = "";
  for (int f = 0; f < MDG_FIGURE_COUNT; f++) {
    if (!page->problems[f] || strcmp(page->problems[f], last) == 0) continue;
    last = page->problems[f];
    MDG_NOTE(log, "the report lacks figures: %s", last);
  }
}

mdg_status mdg_report_write(json_t *const *records, int32_t record_count, const char *folder, const mdg_log *log,
                            mdg_error *error) {
  MDG_SCOPED_ARENA(scratch);
  mdg_digest *digests = NULL;
  MDG_NEW(&scratch, digests, record_count, error);
  for (int32_t r = 0; r < record_count; r++) MDG_TRY(mdg_digest_make(&scratch, records[r], &digests[r], error));
  mdg_page page = {.digests = digests, .record_count = record_count};

  char path[PATH_MAX];
  json_auto_t *styles = json_object();
  MDG_TRY(mdg_make_folders(folder, error));
  MDG_TRY(mdg_path(path, error, "%s/figures", folder));
  for (int f = 0; f < MDG_FIGURE_COUNT; f++) MDG_TRY(make_figure(&scratch, f, styles, path, &page, error));
  note_problems(&page, log);
  MDG_TRY(mdg_path(path, error, "%s/index.html", folder));
  return mdg_write_file(path, mdg_page_write, &page, error);
}
