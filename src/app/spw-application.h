/* SPDX-License-Identifier: GPL-3.0-or-later */

/* The one instance. It keeps a SpwWatch for each source that has been asked for. */

#pragma once

#include <adwaita.h>

#define SPW_TYPE_APPLICATION (spw_application_get_type ())
G_DECLARE_FINAL_TYPE (SpwApplication, spw_application, SPW, APPLICATION, AdwApplication)

GApplication *spw_application_new (void);
