/* The example in C, with its list on a pretended device: memory of its own that it fills with garbage when freed. */
#define mdg_plugin_entry example_entry
#include "examples/sw-c/sw.c" /* NOLINT(bugprone-suspicious-include) */
#undef mdg_plugin_entry

static const int64_t mark = 0x6d6467;

/* A block opens with its size and the mark. */
static mdg_status copy_to_device(void *handle, const void *host, int64_t bytes, void **device, mdg_error *error) {
  (void)handle;
  int64_t *block = malloc(2 * sizeof *block + (size_t)bytes);
  if (!block) return MDG_FAIL(error, MDG_ERROR_MEMORY, "out of memory");
  block[0] = bytes;
  block[1] = mark;
  *device = memcpy(block + 2, host, (size_t)bytes);
  return MDG_OK;
}

static void free_on_device(void *handle, void *device) {
  (void)handle;
  int64_t *block = (int64_t *)device - 2;
  memset(device, 0x7f, (size_t)block[0]);
  free(block);
}

static mdg_status set_far_list(void *handle, const mdg_list *list, mdg_error *error) {
  if (list->first[-1] != mark || ((const int64_t *)list->neighbor)[-1] != mark)
    return MDG_FAIL(error, MDG_ERROR_DEVICE, "the list is not on the device");
  return set_list(handle, list, error);
}

const mdg_plugin *mdg_plugin_entry(void);
const mdg_plugin *mdg_plugin_entry(void) {
  static mdg_backend backend;
  static const mdg_plugin plugin = {sizeof plugin,   MDG_BACKEND_VERSION, &backend,
                                    MDG_DEVICE_LIST, copy_to_device,      free_on_device};
  backend = *example_entry()->backend;
  backend.set_list = set_far_list;
  return &plugin;
}
