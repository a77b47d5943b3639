/* mdgauge eval */
#include <inttypes.h>

#include "harness/cli/command.h"
#include "harness/cli/output.h"
#include "harness/model/case.h"
#include "harness/model/model.h"

static void print_cells(mdg_vec3 v) { printf(" %24.17g %24.17g %24.17g", v.x, v.y, v.z); }

static void print_totals(const mdg_system *system, const mdg_outputs *outputs) {
  printf("\nenergy (%s)\n%-12s %24.17g\n", system->units.energy, "potential", mdg_potential_energy(outputs->energy));
  for (mdg_term term = 0; term < MDG_TERM_COUNT; term++)
    if (mdg_system_has_term(system, term)) printf("%-12s %24.17g\n", mdg_term_name(term), outputs->energy[term]);
  printf("\nvirial (%s)\n", system->units.energy);
  for (int a = 0; a < 3; a++) {
    printf("%-12c", "xyz"[a]);
    print_cells(outputs->virial->row[a]);
    putchar('\n');
  }
}

static void print_atoms(const mdg_system *system, const mdg_outputs *outputs) {
  printf("\nforces (%s/%s)\n%-12s %24s %24s %24s", system->units.energy, system->units.length, "id", "fx", "fy", "fz");
  if (outputs->torque) printf(" %24s %24s %24s", "torque_x", "torque_y", "torque_z");
  if (outputs->atom_energy) {
    printf(" %24s", "energy");
    for (int n = 0; n < 9; n++) printf(" %22s%c%c", "virial_", "xyz"[n / 3], "xyz"[n % 3]);
  }
  for (int64_t i = 0; i < system->atom_count; i++) {
    printf("\n%-12" PRId64, system->id[i]);
    print_cells(outputs->force[i]);
    if (outputs->torque) print_cells(outputs->torque[i]);
    if (!outputs->atom_energy) continue;
    printf(" %24.17g", outputs->atom_energy[i]);
    for (int a = 0; a < 3; a++) print_cells(outputs->atom_virial[i].row[a]);
  }
  putchar('\n');
}

static mdg_status evaluate(const mdg_case *input, mdg_evaluator *evaluator, const mdg_arguments *arguments,
                           mdg_error *error) {
  const mdg_system *system = mdg_case_system(input);
  const mdg_outputs *outputs;
  MDG_TRY(mdg_evaluator_forces(evaluator, arguments->per_atom, &outputs, error));
  if (arguments->json) {
    printf("{\"units\": \"%s\"", system->units.name);
    mdg_print_outputs(system, outputs);
    puts("}");
  } else {
    printf("%s: %" PRId64 " atoms, units %s, on %s\n", input->name, system->atom_count, system->units.name,
           mdg_evaluator_name(evaluator));
    print_totals(system, outputs);
    print_atoms(system, outputs);
  }
  return MDG_OK;
}

static mdg_status run(mdg_call *call, const mdg_arguments *arguments, mdg_error *error) {
  mdg_case *input;
  mdg_evaluator *evaluator;
  MDG_TRY(mdg_case_open(arguments->operands.at[0], &call->request, &input, error));
  if (input->no_dynamics) MDG_NOTE(call->log, "%s; eval takes no steps", input->no_dynamics);
  mdg_status status = mdg_evaluator_open(mdg_case_system(input), &call->request, &evaluator, error);
  if (status == MDG_OK) status = evaluate(input, evaluator, arguments, error);
  mdg_evaluator_close(evaluator);
  mdg_case_close(input);
  return status;
}

const mdg_command mdg_eval_command = {
    .name = "eval",
    .operands = "CASE",
    .summary = "energies, forces, torques and virial at the coordinates as read",
    .details =
        "Prints the energies, virial, forces and torques at the coordinates as read, in the case's own units.\n"
        "The back end is ref unless another is named.",
    .least_operands = 1,
    .most_operands = 1,
    .options = MDG_TAKES(PER_ATOM) | MDG_TAKES(ATOMS) | MDG_CASE_OPTIONS | MDG_TARGET_OPTIONS,
    .run = run};
