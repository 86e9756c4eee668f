/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "service/spw-alert-ledger.h"

#include <unistd.h>

#include "config/spw-config.h"
#include "history/store/spw-store.h"
#include "util/spw-lock.h"

/* The file is a table of entries, found by a hash. Two that collide only cost a second run. */
#define N_ENTRIES 256
#define BYTE_OF_TABLE 0

/* The latest episode of one GPU, as far as one command goes. */
typedef struct
{
  guint32 group; /* a hash of the source and the command */
  guint32 gpu;   /* a hash of its id */
  guint32 is_open;
  guint32 told;     /* of SPW_EVENT_BIT() */
  guint32 severity; /* the worst that a "worsen" has told */
  guint32 teller;   /* who told that */
} Entry;

struct _SpwAlertLedger
{
  int fd; /* -1 where the file cannot be made; then every event is ours */
  guint32 group;
  guint32 id;
  guint events;
};

/* The sessions of a group share a byte, and those that would tell of an end share the next. */
static gint64
get_group_byte (const SpwAlertLedger *self, gboolean for_ends)
{
  return BYTE_OF_TABLE + 1 + (gint64) self->group * 2 + for_ends;
}

static Entry
read_entry (const SpwAlertLedger *self, guint index)
{
  Entry entry;

  if (pread (self->fd, &entry, sizeof entry, (off_t) (index * sizeof entry)) != sizeof entry)
    return (Entry){ 0 };

  return entry;
}

static void
write_entry (const SpwAlertLedger *self, guint index, const Entry *entry)
{
  if (pwrite (self->fd, entry, sizeof *entry, (off_t) (index * sizeof *entry)) != sizeof *entry)
    g_debug ("Cannot note an alert, so another session may run the command for it too");
}

/* The first of a group clears what sessions that have gone left of their episodes. */
static void
join (SpwAlertLedger *self)
{
  spw_lock_wait (self->fd, BYTE_OF_TABLE);
  if (!spw_lock_is_held_by_another (self->fd, get_group_byte (self, FALSE)))
    for (guint i = 0; i < N_ENTRIES; i++)
      if (read_entry (self, i).group == self->group)
        write_entry (self, i, &(Entry){ 0 });

  spw_lock_share (self->fd, get_group_byte (self, FALSE));
  if (self->events & SPW_EVENT_BIT (SPW_EVENT_END))
    spw_lock_share (self->fd, get_group_byte (self, TRUE));
  spw_lock_release (self->fd, BYTE_OF_TABLE);
}

/* @events, of SPW_EVENT_BIT(), are those that this session would run @command for. */
SpwAlertLedger *
spw_alert_ledger_new (const char *source, const char *command, guint events)
{
  SpwAlertLedger *self = g_new (SpwAlertLedger, 1);
  g_autofree char *store = spw_store_get_default_path ();
  g_autofree char *dir = g_path_get_dirname (store);
  g_autofree char *path = g_build_filename (dir, "alerts.ledger", NULL);
  g_autofree char *both = g_strjoin ("\n", source, command, NULL);

  *self =
      (SpwAlertLedger){ spw_lock_open (path, NULL), g_str_hash (both), g_random_int (), events };
  join (self);
  return self;
}

void
spw_alert_ledger_free (SpwAlertLedger *self)
{
  if (self->fd >= 0)
    close (self->fd);
  g_free (self);
}

/* An episode can worsen to the same severity again, which only its last teller can know. */
static gboolean
is_news (const SpwAlertLedger *self, const Entry *entry, const SpwEvent *event)
{
  if (event->kind == SPW_EVENT_WORSEN)
    return event->verdict->severity > entry->severity || entry->teller == self->id;

  return !(entry->told & SPW_EVENT_BIT (event->kind));
}

/* Whether this session is to run the command for @event. Call it for every event. */
gboolean
spw_alert_ledger_claim (SpwAlertLedger *self, const SpwEvent *event)
{
  guint32 gpu = g_str_hash (event->device_id);
  guint index = (self->group + gpu) % N_ENTRIES;
  gboolean is_ours;
  Entry entry;

  spw_lock_wait (self->fd, BYTE_OF_TABLE);
  entry = read_entry (self, index);
  if (entry.group != self->group || entry.gpu != gpu ||
      (event->kind == SPW_EVENT_BEGIN && !entry.is_open))
    entry = (Entry){ self->group, gpu, .is_open = TRUE };

  is_ours = (self->events & SPW_EVENT_BIT (event->kind)) && is_news (self, &entry, event);
  entry.is_open &= event->kind != SPW_EVENT_END;
  if (is_ours)
    entry.told |= SPW_EVENT_BIT (event->kind);
  if (is_ours && event->kind == SPW_EVENT_WORSEN)
    {
      entry.severity = event->verdict->severity;
      entry.teller = self->id;
    }

  write_entry (self, index, &entry);
  spw_lock_release (self->fd, BYTE_OF_TABLE);
  return is_ours;
}

/* Leaves the open episodes to the others. Returns FALSE if it is still for this session to tell of
 * their ends, since no other would. */
gboolean
spw_alert_ledger_leave (SpwAlertLedger *self)
{
  gboolean tells_ends = (self->events & SPW_EVENT_BIT (SPW_EVENT_END)) != 0;

  spw_lock_release (self->fd, get_group_byte (self, TRUE));
  return !tells_ends || spw_lock_is_held_by_another (self->fd, get_group_byte (self, TRUE));
}
