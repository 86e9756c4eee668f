/* SPDX-License-Identifier: GPL-3.0-or-later */

/* Precompiled, since parsing it would take most of the build. No file may rely on that. */
#include <adwaita.h>
