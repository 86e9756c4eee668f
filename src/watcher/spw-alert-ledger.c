/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "watcher/spw-alert-ledger.h"

#include <unistd.h>

#include "base/platform/spw-lock.h"
#include "history/store/spw-store-path.h"
#include "settings/spw-config.h"

#define N_ENTRIES 128
#define BYTE_OF_TABLE 0

/* A session that is stopped while it has the table must not hold the others up. */
#define MAX_TRIES 50
#define RETRY_US 2000

/* How much later than another a session may see the same event. */
#define MAX_LAG_US (10 * G_TIME_SPAN_SECOND)

/* The latest episode of one GPU, as far as one command goes. The file is a table of these. */
typedef struct
{
  guint64 key;
  gint64 begun_us; /* Unix time */
  guint32 is_open;
  guint32 told;     /* of SPW_EVENT_BIT() */
  guint32 severity; /* the worst that a "worsen" has told */
  guint32 teller;   /* who told that */
} Entry;

struct _SpwAlertLedger
{
  char *path;
  int fd;      /* -1 while the file cannot be made; then every event is ours */
  char *group; /* the boot, the source and the command */
  guint events;
  guint32 id;
  gint64 started_us;
};

/* @events, of SPW_EVENT_BIT(), are those that this session would run @command for. */
SpwAlertLedger *
spw_alert_ledger_new (const char *source, const char *command, guint events)
{
  SpwAlertLedger *self = g_new (SpwAlertLedger, 1);
  g_autofree char *dir = spw_store_path_get_state_dir ();
  g_autofree char *boot = NULL;

  /* Machines that share a home folder have different episodes. */
  g_file_get_contents ("/proc/sys/kernel/random/boot_id", &boot, NULL, NULL);
  *self = (SpwAlertLedger){
    .path = g_build_filename (dir, "alerts.ledger", NULL),
    .fd = -1,
    .group = g_strjoin ("\n", source, command, boot, NULL),
    .events = events,
    .id = g_random_int (),
    .started_us = g_get_real_time (),
  };

  return self;
}

void
spw_alert_ledger_free (SpwAlertLedger *self)
{
  if (self->fd >= 0)
    close (self->fd);
  g_free (self->path);
  g_free (self->group);
  g_free (self);
}

/* 60 bits, so that twice the key is still an offset in a file. */
static guint64
make_key (const SpwAlertLedger *self, const char *device_id)
{
  g_autofree char *text = g_strconcat (self->group, device_id, NULL);
  g_autofree char *digest = g_compute_checksum_for_string (G_CHECKSUM_SHA256, text, -1);

  digest[15] = '\0';
  return g_ascii_strtoull (digest, NULL, 16);
}

/* The sessions that are in an episode share a byte, and those that would tell of its end the next.
 */
static gint64
get_byte (guint64 key, gboolean for_end)
{
  return BYTE_OF_TABLE + 1 + (gint64) key * 2 + for_end;
}

static gboolean
wants (const SpwAlertLedger *self, SpwEventKind kind)
{
  return (self->events & SPW_EVENT_BIT (kind)) != 0;
}

static void
lock_table (SpwAlertLedger *self)
{
  if (self->fd >= 0 && spw_lock_is_deleted (self->fd))
    {
      close (self->fd);
      self->fd = -1;
    }
  if (self->fd < 0)
    self->fd = spw_lock_open (self->path, NULL);

  for (guint n = 0; n < MAX_TRIES && !spw_lock_take (self->fd, BYTE_OF_TABLE); n++)
    g_usleep (RETRY_US);
}

/* Reads the entry of @key, and returns its offset. A new one takes the place of the oldest. */
static off_t
read_entry (const SpwAlertLedger *self, guint64 key, Entry *entry)
{
  Entry table[N_ENTRIES] = { 0 };
  guint index = 0;

  if (pread (self->fd, table, sizeof table, 0) < 0)
    g_debug ("Cannot read %s, so another session may run the command too", self->path);

  for (guint i = 0; i < N_ENTRIES && table[index].key != key; i++)
    if (table[i].key == key || table[i].begun_us < table[index].begun_us)
      index = i;

  *entry = table[index].key == key ? table[index] : (Entry){ key, g_get_real_time () };
  return (off_t) (index * sizeof (Entry));
}

/* Whether an episode that begins for us is the one in @entry. If nobody is in that any more, its
 * teller was killed: either just now, before our eyes, or in some earlier episode. */
static gboolean
is_under_way (const SpwAlertLedger *self, const Entry *entry)
{
  gint64 earliest_us = MAX (self->started_us, g_get_real_time () - MAX_LAG_US);

  return entry->is_open && (spw_lock_is_held_by_another (self->fd, get_byte (entry->key, FALSE)) ||
                            entry->begun_us >= earliest_us);
}

/* An episode can worsen to the same severity again, which only its last teller can know. */
static gboolean
is_news (const SpwAlertLedger *self, const Entry *entry, const SpwEvent *event)
{
  if (event->kind == SPW_EVENT_WORSEN)
    return event->verdict->severity > entry->severity || entry->teller == self->id;

  return !(entry->told & SPW_EVENT_BIT (event->kind));
}

/* Notes @event in @entry, and returns whether it is ours to tell. */
static gboolean
note (SpwAlertLedger *self, Entry *entry, const SpwEvent *event)
{
  if (event->kind == SPW_EVENT_BEGIN && !is_under_way (self, entry))
    *entry = (Entry){ entry->key, g_get_real_time (), .is_open = TRUE };
  if (event->kind == SPW_EVENT_END)
    entry->is_open = FALSE;
  if (!wants (self, event->kind) || !is_news (self, entry, event))
    return FALSE;

  entry->told |= SPW_EVENT_BIT (event->kind);
  if (event->kind == SPW_EVENT_WORSEN)
    {
      entry->severity = event->verdict->severity;
      entry->teller = self->id;
    }

  return TRUE;
}

/* Lets the other sessions see whether we are in the episode of @key. */
static void
set_in_episode (SpwAlertLedger *self, guint64 key, gboolean is_in)
{
  if (!is_in)
    {
      spw_lock_release (self->fd, get_byte (key, FALSE));
      spw_lock_release (self->fd, get_byte (key, TRUE));
      return;
    }

  spw_lock_share (self->fd, get_byte (key, FALSE));
  if (wants (self, SPW_EVENT_END))
    spw_lock_share (self->fd, get_byte (key, TRUE));
}

static void
write_entry (const SpwAlertLedger *self, const Entry *entry, off_t offset)
{
  if (pwrite (self->fd, entry, sizeof *entry, offset) != sizeof *entry)
    g_debug ("Cannot write %s, so another session may run the command too", self->path);
}

/* A forecast or an offload belongs to no episode. It has an entry of its own, and is the same event
 * as one that another session has just told. */
static gboolean
claim_warning (SpwAlertLedger *self, const SpwEvent *event)
{
  g_autofree char *subject =
      g_strjoin ("\n", event->device_id, spw_event_kind_to_string (event->kind),
                 event->model != NULL ? event->model->name : NULL, NULL);
  gint64 now_us = g_get_real_time ();
  gboolean is_ours;
  Entry entry;
  off_t offset;

  lock_table (self);
  offset = read_entry (self, make_key (self, subject), &entry);
  is_ours =
      entry.told == 0 || entry.teller == self->id || ABS (now_us - entry.begun_us) > MAX_LAG_US;
  if (is_ours)
    write_entry (
        self,
        &(Entry){ entry.key, now_us, .told = SPW_EVENT_BIT (event->kind), .teller = self->id },
        offset);
  spw_lock_release (self->fd, BYTE_OF_TABLE);

  return is_ours;
}

/* Whether this session is to run the command for @event. Call it for every event. An end that comes
 * only because we are quitting is left to any session that goes on with the episode. */
gboolean
spw_alert_ledger_claim (SpwAlertLedger *self, const SpwEvent *event, gboolean is_quitting)
{
  guint64 key = make_key (self, event->device_id);
  gboolean is_ours = FALSE;

  /* Only the session whose guard has acted has such an event. */
  if (event->remedy != NULL)
    return wants (self, event->kind);
  if (event->kind == SPW_EVENT_FORECAST || event->kind == SPW_EVENT_OFFLOAD)
    return wants (self, event->kind) && claim_warning (self, event);

  lock_table (self);
  set_in_episode (self, key, event->kind != SPW_EVENT_END);
  if (!is_quitting ||
      !spw_lock_is_held_by_another (self->fd, get_byte (key, wants (self, SPW_EVENT_END))))
    {
      Entry entry;
      off_t offset = read_entry (self, key, &entry);

      is_ours = note (self, &entry, event);
      write_entry (self, &entry, offset);
    }
  spw_lock_release (self->fd, BYTE_OF_TABLE);

  return is_ours;
}
