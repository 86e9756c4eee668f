/* SPDX-License-Identifier: GPL-3.0-or-later */

/* Shows a setting that is a list of words as rows, each with a Remove button. */

#pragma once

#include <gtk/gtk.h>

/* @removed is nullable, and hears of each word that the user removes. */
void spw_word_list_bind (GtkListBox *list,
                         GSettings *settings,
                         const char *key,
                         void (*removed) (const char *word),
                         gboolean is_activatable);
