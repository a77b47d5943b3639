/* A paper's methods paragraph, from a record's provenance. */
#ifndef MDG_HARNESS_REPORT_METHODS_H
#define MDG_HARNESS_REPORT_METHODS_H

#include "harness/report/digest.h"

enum { MDG_METHODS_SIZE = 8192 };

/* Plain text, which says nothing of what the record does not hold. */
void mdg_describe_methods(const mdg_digest *digest, char text[MDG_METHODS_SIZE]);

#endif
