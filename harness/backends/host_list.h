/* The variant neighbor=cpu: the harness searches on the host, and hands the list to the back end's `set_list`. */
#ifndef MDG_HARNESS_BACKENDS_HOST_LIST_H
#define MDG_HARNESS_BACKENDS_HOST_LIST_H

#include "harness/backends/instance.h"

bool mdg_wants_host_list(const mdg_options *options);

/* Replaces an open instance by one that owns it and keeps its list up to date. */
mdg_status mdg_host_list_wrap(mdg_instance *instance, mdg_error *error);

#endif
