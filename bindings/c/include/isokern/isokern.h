#ifndef ISOKERN_ISOKERN_H
#define ISOKERN_ISOKERN_H

/* All of the C interface. */

#include <isokern/c/gp.h>
#include <isokern/c/growing.h>
#include <isokern/c/linalg.h>
#include <isokern/c/pixel.h>
#include <isokern/c/sky.h>
#include <isokern/c/unweight.h>

#endif
