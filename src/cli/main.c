/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "cli/spw-dispatch.h"

int
main (int argc, char **argv)
{
  return spw_dispatch (argv, &spw_system_clock);
}
