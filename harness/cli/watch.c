#include "harness/cli/watch.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <unistd.h>

#include "core/stop.h"
#include "mdgauge/mdgauge.h"

/* The time that saving may take, and what is left of it after a second signal. That is not zero, since `timeout`, Slurm
 * and impatient people send two at once. */
enum { GRACE_SECONDS = 30, HURRIED_SECONDS = 2 };
enum { READER_POLL_MILLISECONDS = 100, STACK_BYTES = 1 << 20, RESERVE_BYTES = 16 << 20 };

static const struct {
  int number;
  const char *message;
} signals[] = {{SIGINT, "stopped by SIGINT"}, {SIGTERM, "stopped by SIGTERM"}, {SIGHUP, "stopped by SIGHUP"}};

enum { SIGNAL_COUNT = sizeof signals / sizeof *signals };

static struct {
  int (*exit_status)(mdg_status status);
  pthread_t thread;
  int wake;
  void *_Atomic reserve; /* address space for saving, when the rest has run out */
  pid_t process;         /* a library may fork */
  atomic_bool running, needs_reader;
  atomic_int signal_count, status;
  const char *_Atomic message;
} watch;

/* Another thread may be stuck in stdio, with a stream's lock. */
static void say(const char *text) {
  if (write(STDERR_FILENO, text, strlen(text)) < 0) return;
}

static _Noreturn void end_with(const char *remark) {
  say("mdgauge: "), say(watch.message), say(remark);
  _exit(watch.status);
}

static void on_alarm(int number) {
  (void)number;
  end_with("; saving did not finish in time\n");
}

static void handle(int number, void (*handler)(int)) {
  (void)sigaction(number, &(struct sigaction){.sa_handler = handler, .sa_flags = SA_RESTART}, NULL);
}

/* The first cause stands. */
static void request_stop(const char *message, int status) {
  if (!mdg_stop_request()) return;
  watch.status = status;
  watch.message = message;
  handle(SIGALRM, on_alarm);
  (void)alarm(GRACE_SECONDS);
}

static _Noreturn void leave(void) {
  void *reserve = atomic_exchange(&watch.reserve, MAP_FAILED);
  if (reserve != MAP_FAILED) (void)munmap(reserve, RESERVE_BYTES);
  mdg_stop();
  end_with("\n");
}

static void on_signal(int number) {
  const int cause = errno;
  if (getpid() != watch.process) _exit(128 + number);
  for (int s = 0; s < SIGNAL_COUNT; s++)
    if (signals[s].number == number) request_stop(signals[s].message, 128 + number);
  if (++watch.signal_count == 2) (void)alarm(HURRIED_SECONDS);
  (void)eventfd_write(watch.wake, 1);
  errno = cause;
}

static void give_up(const char *message) {
  if (!watch.running || getpid() != watch.process) return;
  request_stop(message, watch.exit_status(MDG_ERROR_MEMORY));
  leave();
}

/* FFTW aborts when malloc fails. Any other abort is a bug, and takes its course. */
static void on_abort(int number) {
  if (errno == ENOMEM) give_up("out of host memory in a library");
  handle(number, SIG_DFL);
  (void)raise(number);
}

/* OpenMP calls exit(1), which would read as a failed gate. */
static void on_exit_call(void) {
  give_up("a library ended the run, as OpenMP does when it is out of memory or threads; fewer --threads need less");
}

static void *wait_for_end(void *unused) {
  struct pollfd events[] = {{.fd = watch.wake, .events = POLLIN}, {.fd = STDOUT_FILENO}};
  bool reader_gone = false;
  while (!events[0].revents) {
    (void)poll(events, 2, reader_gone ? READER_POLL_MILLISECONDS : -1);
    reader_gone |= events[1].revents & POLLERR;
    if (events[1].revents) events[1].fd = -1;
    if (!reader_gone || !watch.needs_reader) continue;
    request_stop("cannot write to standard output: Broken pipe", watch.exit_status(MDG_ERROR_FILE));
    break;
  }
  if (mdg_stop_requested()) leave();
  return unused;
}

void mdg_watch_prepare(void) {
  /* The next file to be opened would take the place of a closed stream. Writes to this stand-in fail as they should. */
  for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; stream++)
    if (fcntl(stream, F_GETFD) < 0) (void)open("/dev/null", O_RDONLY);
  /* These would end the program without a word; ignored, they become write errors. */
  handle(SIGPIPE, SIG_IGN);
  handle(SIGXFSZ, SIG_IGN);
  /* If the caller ignores this, our children's statuses are lost. */
  handle(SIGCHLD, SIG_DFL);
}

/* Returns 0 or an errno value. */
static int start_thread(void) {
  pthread_attr_t attributes;
  watch.wake = eventfd(0, EFD_CLOEXEC);
  int cause = watch.wake < 0 ? errno : pthread_attr_init(&attributes);
  if (cause) return cause;
  (void)pthread_attr_setstacksize(&attributes, STACK_BYTES);
  cause = pthread_create(&watch.thread, &attributes, wait_for_end, NULL);
  (void)pthread_attr_destroy(&attributes);
  return cause;
}

static bool is_under_nohup(void) {
  struct sigaction action;
  return sigaction(SIGHUP, NULL, &action) == 0 && action.sa_handler == SIG_IGN;
}

mdg_status mdg_watch_start(int (*exit_status)(mdg_status status), mdg_error *error) {
  watch.exit_status = exit_status;
  watch.process = getpid();
  watch.message = "stopped";
  watch.reserve = mmap(NULL, RESERVE_BYTES, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  const int cause = start_thread();
  if (cause) return MDG_FAIL(error, MDG_ERROR_MEMORY, "out of memory or threads at the start: %s", strerror(cause));
  watch.running = true;
  (void)atexit(on_exit_call);
  handle(SIGABRT, on_abort);
  for (int s = 0; s < SIGNAL_COUNT; s++)
    if (signals[s].number != SIGHUP || !is_under_nohup()) handle(signals[s].number, on_signal);
  return MDG_OK;
}

void mdg_watch_reader(bool needed) { watch.needs_reader = needed; }

void mdg_watch_stop(void) {
  if (!watch.running) return;
  watch.needs_reader = false;
  (void)eventfd_write(watch.wake, 1);
  (void)pthread_join(watch.thread, NULL);
  for (int s = 0; s < SIGNAL_COUNT; s++)
    if (signals[s].number != SIGHUP || !is_under_nohup()) handle(signals[s].number, SIG_DFL);
  if (mdg_stop_requested()) leave();
  watch.running = false;
}
