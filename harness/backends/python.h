/* A kernel in Python is a plug-in whose tables the package in python/ makes. No Python is embedded: a command that
 * names such a kernel starts again inside the user's interpreter, which loads the program as a library. */
#ifndef MDG_HARNESS_BACKENDS_PYTHON_H
#define MDG_HARNESS_BACKENDS_PYTHON_H

#include "mdgauge/plugin.h"

/* Whether the value of --backend is such a file. */
bool mdg_names_python(const char *backend);

/* The package sets this before it calls the program's `main`. The tables last until the program ends. */
typedef mdg_status mdg_python_loader(const char *path, const mdg_plugin **entry, mdg_error *error);
void mdg_set_python_loader(mdg_python_loader *loader);

mdg_status mdg_python_load(const char *path, const mdg_plugin **entry, mdg_error *error);

/* Replaces this process by the command `words` inside Python. It returns only if it is there already, or on failure. */
mdg_status mdg_enter_python(int count, char *const *words, mdg_error *error);

#endif
