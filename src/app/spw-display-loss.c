/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "app/spw-display-loss.h"

#include <stdlib.h>
#include <unistd.h>

static GSourceOnceFunc last_word;
static gpointer last_word_data;
static pid_t main_thread_id;

/* Calls @callback on this thread, which is the main one, before the process ends for that reason.
 */
void
spw_display_loss_watch (GSourceOnceFunc callback, gpointer user_data)
{
  last_word = callback;
  last_word_data = user_data;
  main_thread_id = gettid ();
}

/* On X11 and on Wayland alike, GDK answers a lost display with _exit(), and has no signal or hook
 * before it. This takes the place of the C library's. A forked child gets here too, and leaves at
 * once, since its thread has another id. */
void
_exit (int status)
{
  if (gettid () == main_thread_id)
    {
      main_thread_id = 0;
      last_word (last_word_data);
    }

  _Exit (status);
}
