/* SPDX-License-Identifier: GPL-3.0-or-later */

/* What a process's name and command line tell of the program that it runs. */

#pragma once

#include <glib.h>

const char *spw_path_get_base (const char *path);
gboolean spw_name_is_windows_program (const char *name);
gboolean spw_name_is_interpreter (const char *name);
char *spw_name_unwrap (const char *name);
char *spw_name_choose (const char *comm, const char *program);
const char *spw_arguments_find_script (const char *const *arguments);
