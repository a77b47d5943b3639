/* The verdict of a check, or of a whole run. */
#ifndef MDGAUGE_VERDICT_H
#define MDGAUGE_VERDICT_H

/* MDG_UNKNOWN is "could not tell": the check ran and found no fault, but it could not have seen one either. */
typedef enum { MDG_PASS, MDG_FAILED, MDG_SKIP, MDG_UNKNOWN, MDG_VERDICT_COUNT } mdg_verdict;

#endif
