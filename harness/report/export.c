#include <unistd.h>

#include "harness/report/digest.h"
#include "harness/report/table.h"
#include "harness/report/tables.h"

static const struct {
  const char *name;
  mdg_tabulator tabulate;
} tables[] = {
    {"failures", mdg_tabulate_failures}, {"unknown", mdg_tabulate_unknowns}, {"findings", mdg_tabulate_findings},
    {"speedups", mdg_tabulate_speedups}, {"ranking", mdg_tabulate_ranking},  {"steps", mdg_tabulate_steps},
    {"gates", mdg_tabulate_gates},       {"skipped", mdg_tabulate_skips},    {"timings", mdg_tabulate_timings},
    {"memory", mdg_tabulate_memory},     {"devices", mdg_tabulate_devices},  {"build", mdg_tabulate_context}};

typedef struct {
  const char *extension;
  mdg_file_writer write_table, write_text;
} format;

static const format formats[] = {{"tex", mdg_table_write_latex, mdg_paragraph_write_latex},
                                 {"md", mdg_table_write_markdown, mdg_paragraph_write_markdown},
                                 {"csv", mdg_table_write_csv, NULL}};

enum { VERDICT_TABLE_COUNT = 2 }; /* the first two give the reasons for a verdict */
enum { TABLE_COUNT = sizeof tables / sizeof *tables, FORMAT_COUNT = sizeof formats / sizeof *formats };

typedef struct {
  const mdg_digest *runs;
  int32_t shown, count;
  const char *folder;
} job;

/* NAME for the first run, and NAME-2 for the second. */
static void make_stem(char stem[64], const char *name, int32_t run) {
  (void)snprintf(stem, 64, "%s", name);
  if (run > 0) (void)snprintf(stem, 64, "%s-%d", name, run + 1);
}

static mdg_status locate(const job *e, const char *name, int32_t run, const format *f, char path[PATH_MAX],
                         mdg_error *error) {
  char stem[64];
  make_stem(stem, name, run);
  return mdg_path(path, error, "%s/%s.%s", e->folder, stem, f->extension);
}

static mdg_status write_formats(const job *e, const char *name, int32_t run, const mdg_table *table, const char *text,
                                mdg_error *error) {
  for (const format *f = formats; f < formats + FORMAT_COUNT; f++) {
    char path[PATH_MAX];
    MDG_TRY(locate(e, name, run, f, path, error));
    if (table && mdg_table_rows(table) > 0)
      MDG_TRY(mdg_write_file(path, f->write_table, table, error));
    else if (text && f->write_text)
      MDG_TRY(mdg_write_file(path, f->write_text, text, error));
  }
  return MDG_OK;
}

static bool has_doubt(const mdg_digest *run) {
  return run->verdict_count[MDG_FAILED] || run->verdict_count[MDG_UNKNOWN];
}

static mdg_status write_run(const job *e, int32_t run, mdg_error *error) {
  const int count = run < e->shown ? TABLE_COUNT : VERDICT_TABLE_COUNT;
  for (int t = 0; t < count; t++) {
    MDG_SCOPED_ARENA(scratch);
    mdg_table table = {.arena = &scratch, .error = error};
    tables[t].tabulate(&e->runs[run], &table);
    MDG_TRY(table.status);
    MDG_TRY(write_formats(e, tables[t].name, run, &table, NULL, error));
  }
  if (run >= e->shown && !has_doubt(&e->runs[run])) return MDG_OK;
  char methods[MDG_METHODS_SIZE];
  mdg_describe_methods(&e->runs[run], methods);
  return write_formats(e, "methods", run, NULL, methods, error);
}

static bool was_written(const job *e, const char *name, int32_t run) {
  char path[PATH_MAX];
  mdg_error unused;
  return locate(e, name, run, &formats[0], path, &unused) == MDG_OK && access(path, F_OK) == 0;
}

static mdg_status write_document(FILE *stream, const void *context, mdg_error *error) {
  (void)error;
  const job *e = context;
  (void)fputs(
      "\\documentclass{article}\n\\usepackage[a4paper, landscape, margin=15mm]{geometry}\n"
      "\\usepackage{booktabs, longtable}\n\\setlength{\\parindent}{0pt}\n\\raggedright\n\\begin{document}\n\\small\n",
      stream);
  for (int32_t run = 0; run < e->count; run++) {
    if (!was_written(e, "methods", run)) continue;
    char stem[64];
    make_stem(stem, "methods", run);
    (void)fprintf(stream, "\\section*{Run %d}\n\\input{%s}\n", run + 1, stem);
    for (int t = 0; t < TABLE_COUNT; t++) {
      make_stem(stem, tables[t].name, run);
      if (was_written(e, tables[t].name, run)) (void)fprintf(stream, "\\subsection*{%s}\n\\input{%s}\n", stem, stem);
    }
  }
  (void)fputs("\\end{document}\n", stream);
  return MDG_OK;
}

mdg_status mdg_export_tables(const mdg_digest *runs, int32_t shown, int32_t count, const char *folder,
                             mdg_error *error) {
  const job e = {runs, shown, count, folder};
  for (int32_t run = 0; run < count; run++) MDG_TRY(write_run(&e, run, error));
  char path[PATH_MAX];
  MDG_TRY(mdg_path(path, error, "%s/all.tex", folder));
  return mdg_write_file(path, write_document, &e, error);
}

mdg_status mdg_name_tables(int32_t count, const char *subfolder, mdg_product *product, mdg_error *error) {
  for (int32_t run = 0; run < count; run++)
    for (const format *f = formats; f < formats + FORMAT_COUNT; f++) {
      char stem[64];
      for (int t = 0; t < TABLE_COUNT; t++) {
        make_stem(stem, tables[t].name, run);
        MDG_TRY(mdg_product_add(product, error, "%s/%s.%s", subfolder, stem, f->extension));
      }
      make_stem(stem, "methods", run);
      if (f->write_text) MDG_TRY(mdg_product_add(product, error, "%s/%s.%s", subfolder, stem, f->extension));
    }
  return mdg_product_add(product, error, "%s/all.tex", subfolder);
}
