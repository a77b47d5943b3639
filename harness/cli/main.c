/* The program: finds the command, runs it, and turns its status into a message and an exit status. */
#include <gsl/gsl_errno.h>
#include <omp.h>
#include <string.h>
#include <unistd.h>

#include "core/clock.h"
#include "core/files.h"
#include "harness/backends/python.h"
#include "harness/cli/command.h"
#include "harness/cli/output.h"
#include "harness/cli/watch.h"
#include "harness/run/destination.h"
#include "harness/run/keep.h"

enum {
  EXIT_PASSED = 0,
  EXIT_FAILED = 1,
  EXIT_BAD_INPUT = 2,
  EXIT_FAULT = 3,
  EXIT_COULD_NOT_TELL = 4,
  EXIT_SKIPPED = 77,
  EXIT_SKIP_COMMIT = 125
};

const mdg_command *const mdg_commands[] = {&mdg_suite_command,
                                           &mdg_list_command,
                                           &mdg_eval_command,
                                           &mdg_simulate_command,
                                           &mdg_check_command,
                                           &mdg_bench_command,
                                           &mdg_peers_command,
                                           &mdg_verify_command,
                                           &mdg_compare_command,
                                           &mdg_history_command,
                                           &mdg_nightly_command,
                                           &mdg_merge_command,
                                           &mdg_report_command,
                                           &mdg_plugin_probe_command,
                                           &mdg_timing_process_command,
                                           &mdg_checking_process_command,
                                           &mdg_lammps_process_command,
                                           &mdg_complete_command,
                                           &mdg_man_page_command,
                                           &mdg_applicable_command,
                                           NULL};

static void write_log_line(void *start, mdg_log_kind kind, const char *line) {
  if (kind == MDG_LOG_NOTE) {
    (void)fprintf(stderr, "note: %s\n", line);
  } else if (!mdg_stop_requested()) {
    (void)fprintf(stderr, "[%6.1f s] %s\n", mdg_wall_seconds() - *(const double *)start, line);
  }
}

/* `git bisect run` would take any status below 125 for a bad commit. */
static bool bisecting;
static bool is_record_only_printed;

static int exit_status(mdg_status status) {
  if (bisecting && status != MDG_OK && status != MDG_ERROR_UNSTABLE) return EXIT_SKIP_COMMIT;
  static const int statuses[] = {[MDG_OK] = EXIT_PASSED,
                                 [MDG_ERROR_UNSTABLE] = EXIT_FAILED,
                                 [MDG_ERROR_INPUT] = EXIT_BAD_INPUT,
                                 [MDG_ERROR_FILE] = EXIT_BAD_INPUT,
                                 [MDG_ERROR_UNAVAILABLE] = EXIT_SKIPPED,
                                 [MDG_ERROR_NOT_PROVIDED] = EXIT_SKIPPED,
                                 [MDG_ERROR_MEMORY] = EXIT_FAULT,
                                 [MDG_ERROR_DEVICE] = EXIT_FAULT};
  /* A plug-in may return any number. */
  return status < MDG_LENGTH_OF(statuses) ? statuses[status] : EXIT_FAULT;
}

static int exit_verdict(const mdg_call *call) {
  if (call->failed) return EXIT_FAILED;
  if (call->unsure) return bisecting ? EXIT_SKIP_COMMIT : EXIT_COULD_NOT_TELL;
  return EXIT_PASSED;
}

/* The request's `show`. */
static mdg_status print_result(void *context, mdg_result *result, mdg_error *error) {
  const mdg_arguments *arguments = context;
  const bool json = arguments->json || result->unsaved;
  mdg_watch_reader(false);
  MDG_TRY(mdg_result_print(result, json ? MDG_AS_JSON : MDG_AS_TABLES, stdout, error));
  if (!json && arguments->cdash) mdg_print_measurements(result->record);
  if (result->report_folder)
    (void)fprintf(json ? stderr : stdout, "The report is %s/index.html\n", result->report_folder);
  is_record_only_printed = result->unsaved;
  return mdg_flush_output(error);
}

/* With an --out that is standard output, that gets the record once, as the command's JSON. */
static mdg_status take_arguments(mdg_arguments *arguments, mdg_call *call, mdg_error *error) {
  const char *out_file = arguments->request.out_file;
  call->request = arguments->request;
  call->request.log = call->log;
  call->request.show = print_result;
  call->request.show_context = arguments;
  call->night = arguments->night;
  call->engine = arguments->engine;
  if (!out_file || !mdg_is_open_as(out_file, STDOUT_FILENO)) return MDG_OK;
  arguments->json = true;
  call->request.out_file = NULL;
  return mdg_guard_inputs(call, out_file, error);
}

static bool needs_python(const mdg_command *command, const mdg_arguments *arguments) {
  const mdg_names names = command == &mdg_plugin_probe_command ? arguments->operands : arguments->request.backends;
  for (int64_t n = 0; n < names.count; n++)
    if (mdg_names_python(names.at[n])) return true;
  return false;
}

static mdg_status run_command(const mdg_command *command, int count, char **words, mdg_call *call, mdg_error *error) {
  mdg_arguments *arguments;
  MDG_NEW(call->arena, arguments, 1, error);
  MDG_TRY(mdg_arguments_parse(call->arena, count, words, command->options, arguments, error));
  if (arguments->help) {
    mdg_print_help(command);
    return MDG_OK;
  }
  if (needs_python(command, arguments)) MDG_TRY(mdg_enter_python(count, words, error));
  /* The gates use threads too. */
  if (arguments->request.threads) omp_set_num_threads((int)arguments->request.threads);
  const mdg_names *operands = &arguments->operands;
  if (operands->count < command->least_operands)
    return MDG_FAIL(error, MDG_ERROR_INPUT, "%s needs %s%s; see `mdgauge %s --help`", command->name,
                    command->least_operands == 1 ? "a " : "", command->operands, command->name);
  if (operands->count > command->most_operands)
    return MDG_FAIL(error, MDG_ERROR_INPUT, "'%s' is one argument too many; see `mdgauge %s --help`",
                    operands->at[command->most_operands], command->name);
  /* A process that the program starts for itself has nothing to save, and its parent says how it ended. */
  if (command->summary) MDG_TRY(mdg_watch_start(exit_status, error));
  MDG_TRY(take_arguments(arguments, call, error));
  return command->run(call, arguments, error);
}

static mdg_status dispatch(int count, char **words, mdg_call *call, mdg_error *error) {
  if (count == 0) {
    mdg_print_overview(stderr);
    return MDG_FAIL(error, MDG_ERROR_INPUT, "no command given");
  }
  for (const mdg_command *const *command = mdg_commands; *command; command++)
    if (strcmp(words[0], (*command)->name) == 0) return run_command(*command, count, words, call, error);
  const bool version = strcmp(words[0], "--version") == 0;
  if (!version && strcmp(words[0], "--help") != 0 && strcmp(words[0], "-h") != 0)
    return MDG_FAIL(error, MDG_ERROR_INPUT, "'%s' is not a command; see `mdgauge --help`", words[0]);
  if (count > 1) return MDG_FAIL(error, MDG_ERROR_INPUT, "%s takes nothing after it", words[0]);
  if (version) {
    printf("mdgauge %s\n", mdg_version());
  } else {
    mdg_print_overview(stdout);
  }
  return MDG_OK;
}

/* setlocale is never called, so numbers are read and written the same way everywhere. */
int main(int count, char **words) {
  mdg_watch_prepare();
  gsl_set_error_handler_off();
  /* The words are searched, since they may be what fails to parse. */
  for (int w = 1; w < count; w++) bisecting |= strcmp(words[w], "--bisect") == 0;

  __attribute__((cleanup(mdg_result_clear))) mdg_result result = {0};
  double start = mdg_wall_seconds();
  const mdg_log log = {write_log_line, &start};
  mdg_call call = mdg_new_call(&(mdg_request){.log = &log}, &result);
  mdg_error error = {""};
  mdg_status status = dispatch(count - 1, words + 1, &call, &error);
  if (status == MDG_OK) status = mdg_flush_output(&error);
  mdg_keep_stop();
  mdg_watch_stop();
  if (status == MDG_OK) return exit_verdict(&call);
  (void)fflush(stdout);
  const char *remark = is_record_only_printed ? "; the record goes to standard output instead" : "";
  (void)fprintf(stderr, "mdgauge: %s%s\n", error.message, remark);
  return exit_status(status);
}
