/* --help and the man page, both made from the tables of commands and options. */
#include "harness/cli/command.h"

#include "core/build.h"

typedef struct {
  const char *term, *meaning;
} definition;

static const char purpose[] = "Checks whether molecular-dynamics kernels are right, then measures how fast they are.";
static const char about_cases[] =
    "A CASE is a name from `mdgauge list`, a LAMMPS input script, or a GROMACS .mdp file.";

static const definition statuses[] = {{"0", "passed"},
                                      {"1", "a gate failed, the system blew up, or there is a regression"},
                                      {"2", "bad input or usage, or output that cannot be written"},
                                      {"3", "out of memory, a device fault, or no GPU under --require-gpu"},
                                      {"4", "could not tell: nothing failed, but a check could not have seen a fault"},
                                      {"77", "what was asked for cannot run here"},
                                      {"125", "--bisect cannot tell"},
                                      {"129, 130, 143", "stopped by SIGHUP, SIGINT or SIGTERM"},
                                      {NULL}};

static const definition variables[] = {
    {"MDGAUGE_DATA", "the folder that holds `datasets` and `plots`; by default they are found from the program"},
    {"MDGAUGE_PYTHON", "the Python that runs --backend KERNEL.py; by default the wheel's own, or python3"},
    {"LAMMPS_POTENTIALS", "where to look for a LAMMPS script's potential files"},
    {"GMXLIB", "where to look for the files that a GROMACS topology includes"},
    {"OMP_NUM_THREADS", "the default of --threads"},
    {"TMPDIR", "where drafts are written, and another engine is run"},
    {NULL}};

static const definition examples[] = {
    {"mdgauge suite", "Checks and times the built-in cases, and writes mdgauge-report/index.html."},
    {"mdgauge bench my.in --out my.json", "Checks and times a LAMMPS script, and saves the record."},
    {"mdgauge report my.json --image pdf", "Draws that record's figures."},
    {"mdgauge verify run.mdp --forces run.trr", "Holds the forces that GROMACS wrote against the reference."},
    {NULL}};

void mdg_print_overview(FILE *stream) {
  (void)fprintf(stream, "Usage: mdgauge COMMAND [OPTION...]\n\n%s\n\nCommands:\n", purpose);
  for (const mdg_command *const *command = mdg_commands; *command; command++)
    if ((*command)->summary)
      (void)fprintf(stream, "  %-9s %-12s %s\n", (*command)->name, (*command)->operands, (*command)->summary);
  (void)fprintf(stream,
                "\n%s\n`mdgauge COMMAND --help` gives a command's options, and `mdgauge --version` the version.\n\n"
                "Exit status:\n",
                about_cases);
  for (const definition *status = statuses; status->term; status++)
    (void)fprintf(stream, "%15s  %s\n", status->term, status->meaning);
}

void mdg_print_help(const mdg_command *command) {
  printf("Usage: mdgauge %s %s%s[OPTION...]\n\n%s\n\nOptions:\n", command->name, command->operands,
         *command->operands ? " " : "", command->details);
  mdg_option_text option;
  for (int at = 0; mdg_options_next(command->options, &at, &option);) {
    const int width = printf("  --%s %s", option.name, option.value);
    printf("%*s %s", width < 28 ? 28 - width : 0, "", option.help);
    if (option.preset) printf(" (default: %s)", option.preset);
    putchar('\n');
  }
}

/* Plain text as roff, with what is between backquotes in bold. \& keeps a line from being taken for a request. */
static void put_roff(const char *text) {
  bool bold = false;
  for (const char *c = text; *c; c++) {
    if (*c == '.' && (c == text || c[-1] == '\n')) printf("\\&");
    if (*c == '`') {
      bold = !bold;
      printf("\\f%c", bold ? 'B' : 'R');
    } else if (*c == '-' || *c == '\\' || *c == '\'') {
      printf("\\%s", *c == '-' ? "-" : *c == '\\' ? "e" : "(aq");
    } else {
      putchar(*c);
    }
  }
}

/* `name` in bold after `dashes`, then `value` in italics. */
static void put_usage(const char *dashes, const char *name, const char *value) {
  printf("\\fB");
  put_roff(dashes);
  put_roff(name);
  printf("\\fI%s", *value ? " " : "");
  put_roff(value);
  puts("\\fR");
}

static void put_paragraph(const char *request, const char *text) {
  puts(request);
  put_roff(text);
  putchar('\n');
}

static void put_term(const char *term, const char *meaning) {
  puts(".TP");
  put_usage("", term, "");
  put_roff(meaning);
  putchar('\n');
}

static void put_definitions(const char *heading, const definition *items) {
  printf(".SH %s\n", heading);
  for (; items->term; items++) put_term(items->term, items->meaning);
}

static void put_command(const mdg_command *command) {
  puts(".SS");
  put_usage("mdgauge ", command->name, command->operands);
  put_paragraph(".PP", command->details);
  mdg_option_text option;
  for (int at = 0; mdg_options_next(command->options, &at, &option);) {
    puts(".TP");
    put_usage("--", option.name, option.value);
    put_roff(option.help);
    if (option.preset) {
      printf(" (default: ");
      put_roff(option.preset);
      putchar(')');
    }
    putchar('\n');
  }
}

static mdg_status print_man_page(mdg_call *call, const mdg_arguments *arguments, mdg_error *error) {
  (void)call, (void)arguments, (void)error;
  printf(".TH MDGAUGE 1 \"\" \"mdgauge %s\" \"User Commands\"\n.nh\n.ad l\n", mdg_build.version);
  put_paragraph(".SH NAME", "mdgauge - check and time molecular-dynamics kernels");
  puts(".SH SYNOPSIS");
  put_usage("", "mdgauge", "COMMAND [OPTION...]");
  put_paragraph(".br", "`mdgauge --help` | `--version`");
  put_paragraph(".SH DESCRIPTION", purpose);
  put_paragraph(".PP", about_cases);
  put_paragraph(".PP", "Results go to standard output, and progress and notes to standard error.");
  for (const mdg_command *const *command = mdg_commands; *command; command++)
    if ((*command)->summary) put_term((*command)->name, (*command)->summary);
  puts(".SH COMMANDS");
  for (const mdg_command *const *command = mdg_commands; *command; command++)
    if ((*command)->summary) put_command(*command);
  put_definitions("EXIT STATUS", statuses);
  put_definitions("ENVIRONMENT", variables);
  put_definitions("EXAMPLES", examples);
  put_paragraph(".SH SEE ALSO", "The manual, which starts at `share/doc/mdgauge/README.md` under the install prefix.");
  return MDG_OK;
}

const mdg_command mdg_man_page_command = {.name = "man-page",
                                          .operands = "",
                                          .details = "Prints the man page, for the build. It is not for use by hand.",
                                          .run = print_man_page};
