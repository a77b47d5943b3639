/* A client of libmdgauge: prints a case's energy, then checks and times a back end on it and prints the record.
 * Usage: client CASE BACKEND */
#include <mdgauge/mdgauge.h>

static mdg_status print_energy(const mdg_request *request, mdg_error *error) {
  mdg_case *input;
  mdg_evaluator *evaluator;
  const mdg_outputs *outputs;
  MDG_TRY(mdg_case_open(request->cases.at[0], request, &input, error));
  const mdg_system *system = mdg_case_system(input);
  mdg_status status = mdg_evaluator_open(system, request, &evaluator, error);
  if (status == MDG_OK) status = mdg_evaluator_forces(evaluator, false, &outputs, error);
  if (status == MDG_OK) {
    double energy = 0;
    for (int term = 0; term < MDG_TERM_COUNT; term++) energy += outputs->energy[term];
    (void)fprintf(stderr, "energy on %s: %.12g %s\n", mdg_evaluator_name(evaluator), energy, system->units.energy);
  }
  mdg_evaluator_close(evaluator);
  mdg_case_close(input);
  return status;
}

static mdg_status print_record(const mdg_request *request, mdg_verdict *verdict, mdg_error *error) {
  mdg_result *result;
  mdg_status status = mdg_run(request, &result, error);
  if (status == MDG_OK) status = mdg_result_print(result, MDG_AS_JSON, stdout, error);
  *verdict = mdg_result_verdict(result);
  mdg_result_free(result);
  return status;
}

int main(int count, char **words) {
  if (count != 3) {
    (void)fputs("Usage: client CASE BACKEND\n", stderr);
    return 2;
  }
  const char *name = words[1], *backend = words[2], *gate = "forces";
  mdg_request request;
  mdg_default_request(&request, sizeof request);
  request.task = MDG_BENCH;
  request.cases = (mdg_names){&name, 1};
  request.backends = (mdg_names){&backend, 1};
  request.gates = (mdg_names){&gate, 1};
  request.time_limit = 0.1;

  mdg_error error;
  mdg_verdict verdict;
  if (print_energy(&request, &error) == MDG_OK && print_record(&request, &verdict, &error) == MDG_OK)
    return verdict == MDG_PASS ? 0 : 1;
  (void)fprintf(stderr, "client: %s\n", error.message);
  return 2;
}
