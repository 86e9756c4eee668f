/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include <glib/gi18n.h>

#include "app/spw-application.h"
#include "app/widgets/spw-compat.h"
#include "base/platform/spw-program.h"

int
main (int argc, char **argv)
{
  g_autoptr (GApplication) application = NULL;

  spw_program_init ();
  spw_compat_keep_off_gpu ();
  g_set_application_name (_ ("Spillway"));

  application = spw_application_new ();

  return g_application_run (application, argc, argv);
}
