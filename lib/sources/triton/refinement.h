/* Holds what a user says of a Triton kernel against its IR. */
#ifndef TC_SOURCES_TRITON_REFINEMENT_H
#define TC_SOURCES_TRITON_REFINEMENT_H

#include "sources/producers/producer.h"

/* The producer's `check_import`. */
tc_status triton_check_import(const struct import *import);

#endif
