/* The process that holds LAMMPS. It answers requests until its socket is closed. */
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "harness/engines/lammps/library/library.h"
#include "harness/engines/lammps/library/session.h"
#include "harness/model/outputs.h"

typedef struct {
  FILE *in, *out;
  const char *library; /* NULL for the loader's choice */
  mdg_lmp_session session;
  /* Of one request. */
  mdg_arena arena;
  mdg_lmp_request request;
  mdg_lmp_part answer[MDG_LMP_MOST_PARTS];
} server;

static mdg_status receive(const server *s, void *bytes, size_t size, mdg_error *error) {
  return fread(bytes, 1, size, s->in) == size ? MDG_OK : MDG_FAIL(error, MDG_ERROR_FILE, "a request was cut short");
}

#define RECEIVE_NEW(s, arena, pointer, count, error)                          \
  do {                                                                        \
    MDG_NEW(arena, pointer, count, error);                                    \
    MDG_TRY(receive(s, pointer, (size_t)(count) * sizeof *(pointer), error)); \
  } while (0)

static mdg_status read_script(server *s, mdg_error *error) {
  mdg_lmp_facts *facts;
  MDG_NEW(&s->arena, facts, 1, error);
  if (!s->session.library.config_accelerator) MDG_TRY(mdg_liblammps_load(s->library, &s->session.library, error));
  MDG_TRY(mdg_lmp_session_read(&s->session, &s->request, error));
  mdg_lmp_describe(&s->session, facts);
  s->answer[0] = (mdg_lmp_part){facts, sizeof *facts};
  return MDG_OK;
}

static mdg_status list(server *s, mdg_error *error) {
  mdg_lmp_facts facts;
  mdg_lmp_atom_row *rows;
  char *files, *end;
  mdg_lmp_describe(&s->session, &facts);
  MDG_TRY(mdg_lmp_list_atoms(&s->session, &rows, error));
  MDG_NEW(&s->arena, files, facts.files_size + 1, error);
  end = files;
  const char *path;
  const json_t *original;
  json_object_foreach(s->session.mirror.brought, path, original) {
    if (json_is_string(original)) end = stpcpy(end, json_string_value(original)) + 1;
  }
  s->answer[0] = (mdg_lmp_part){rows, (size_t)facts.atom_count * sizeof *rows};
  s->answer[1] = (mdg_lmp_part){files, (size_t)facts.files_size};
  return MDG_OK;
}

static mdg_status survey(server *s, mdg_error *error) {
  mdg_lmp_survey *found;
  MDG_NEW(&s->arena, found, 1, error);
  s->answer[0] = (mdg_lmp_part){found, sizeof *found};
  return mdg_lmp_take_survey(&s->session, found, error);
}

static mdg_status shape(server *s, mdg_error *error) {
  mdg_lmp_session *session = &s->session;
  int64_t *id, *original;
  RECEIVE_NEW(s, &s->arena, id, s->request.count, error);
  RECEIVE_NEW(s, &s->arena, original, s->request.count, error);
  RECEIVE_NEW(s, &session->arena, session->mass, s->request.count, error);
  RECEIVE_NEW(s, &session->arena, session->mobile, s->request.count, error);
  return mdg_lmp_shape(session, &s->request, id, original, error);
}

/* The arrays are taken whatever else happens, as the next request comes after them. */
static mdg_status set_state(server *s, mdg_error *error) {
  mdg_lmp_session *session = &s->session;
  const unsigned parts = s->request.parts;
  const size_t n = (size_t)session->count;
  const mdg_status status = mdg_lmp_stop_stepping(session, error);
  if (parts & MDG_LMP_POSITIONS) MDG_TRY(receive(s, session->state.position, n * sizeof(mdg_vec3), error));
  if (parts & MDG_LMP_VELOCITIES) MDG_TRY(receive(s, session->state.velocity, n * sizeof(mdg_vec3), error));
  if (parts & MDG_LMP_ORIENTATIONS) MDG_TRY(receive(s, session->state.orientation, n * sizeof(mdg_quaternion), error));
  if (parts & MDG_LMP_BOX) session->box = s->request.box;
  session->has_turned |= (parts & MDG_LMP_ORIENTATIONS) != 0;
  return status;
}

static mdg_status get_state(server *s, mdg_error *error) {
  const mdg_state *state = &s->session.state;
  const unsigned parts = s->request.parts;
  const size_t n = (size_t)s->session.count;
  s->answer[0] = (mdg_lmp_part){parts & MDG_LMP_POSITIONS ? state->position : NULL, n * sizeof(mdg_vec3)};
  s->answer[1] = (mdg_lmp_part){parts & MDG_LMP_VELOCITIES ? state->velocity : NULL, n * sizeof(mdg_vec3)};
  s->answer[2] = (mdg_lmp_part){parts & MDG_LMP_ORIENTATIONS ? state->orientation : NULL, n * sizeof(mdg_quaternion)};
  s->answer[3] = (mdg_lmp_part){parts & MDG_LMP_BOX ? &s->session.box : NULL, sizeof(mdg_box)};
  return mdg_lmp_fetch_state(&s->session, error);
}

static mdg_status evaluate(server *s, mdg_error *error) {
  mdg_outputs outputs;
  MDG_TRY(mdg_outputs_new(&s->arena, s->session.count, s->request.parts, &outputs, error));
  mdg_lmp_output_parts(&outputs, s->session.count, s->answer);
  return mdg_lmp_give_outputs(&s->session, &outputs, error);
}

static mdg_status run(server *s, mdg_error *error) { return mdg_lmp_take_steps(&s->session, s->request.count, error); }

static mdg_status write_input(server *s, mdg_error *error) {
  char folder[PATH_MAX];
  MDG_TRY(receive(s, folder, sizeof folder, error));
  return mdg_lmp_write_input(&s->session, folder, error);
}

static bool answer_request(server *s) {
  static mdg_status (*const operations[])(server *, mdg_error *) = {
      [MDG_LMP_READ] = read_script,  [MDG_LMP_LIST] = list,     [MDG_LMP_SURVEY] = survey,
      [MDG_LMP_SHAPE] = shape,       [MDG_LMP_SET] = set_state, [MDG_LMP_GET] = get_state,
      [MDG_LMP_EVALUATE] = evaluate, [MDG_LMP_RUN] = run,       [MDG_LMP_WRITE] = write_input};
  mdg_lmp_answer answer = {0};
  memset(s->answer, 0, sizeof s->answer);
  answer.status = operations[s->request.operation](s, &answer.error);
  (void)fwrite(&answer, sizeof answer, 1, s->out);
  for (int p = 0; p < MDG_LMP_MOST_PARTS && answer.status == MDG_OK; p++)
    if (s->answer[p].at) (void)fwrite(s->answer[p].at, 1, s->answer[p].size, s->out);
  mdg_arena_clear(&s->arena);
  return fflush(s->out) == 0;
}

mdg_status mdg_lmp_serve(mdg_names operands, mdg_error *error) {
  char root[PATH_MAX], here[PATH_MAX];
  const int socket = (int)strtol(operands.at[0], NULL, 10);
  if (fcntl(socket, F_SETFD, FD_CLOEXEC) != 0 || !realpath(operands.at[1], root) || operands.at[3][0] != '/')
    return MDG_FAIL(error, MDG_ERROR_INPUT, "this command is not for use by hand");
  server s = {fdopen(socket, "r"),
              fdopen(fcntl(socket, F_DUPFD_CLOEXEC, 0), "w"),
              *operands.at[2] ? operands.at[2] : NULL,
              {.script = operands.at[3],
               .variables = {operands.at + 4, operands.count - 4},
               .mirror = {root, getcwd(here, sizeof here) ? here : "/"}}};
  /* Where mdgauge's own reader looks last. */
  (void)setenv("LAMMPS_POTENTIALS", "/usr/share/lammps/potentials", 0);
  /* One rank needs no daemon and no network, and Open MPI takes a second to start them. Such ranks need a
   * folder each. */
  (void)setenv("OMPI_MCA_ess_singleton_isolated", "1", 0);
  (void)setenv("OMPI_MCA_orte_tmpdir_base", root, 0);
  (void)setenv("OMPI_MCA_pml", "ob1", 0);
  (void)setenv("OMPI_MCA_btl", "self", 0);
  while (s.in && s.out && fread(&s.request, sizeof s.request, 1, s.in) == 1 && answer_request(&s)) continue;
  /* LAMMPS has nothing to save. MPI removes its temporary files when it is told to end. */
  if (s.session.library.mpi_finalize) s.session.library.mpi_finalize();
  _exit(0);
}
