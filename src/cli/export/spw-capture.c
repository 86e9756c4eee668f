/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "cli/export/spw-capture.h"

#include "cli/export/spw-tar.h"
#include "probe/drivers/spw-answers.h"
#include "probe/processes/spw-procfs.h"
#include "probe/spw-file.h"
#include "probe/spw-host.h"
#include "snapshot/spw-json.h"

typedef struct
{
  GString *tar;
  char *root;        /* without links in it, or a slash at its end */
  GHashTable *added; /* paths in the archive */
  GHashTable *files; /* path in the archive → GBytes or NULL */
} Capture;

static char *
replace_all (const char *text, const char *pattern, const char *replacement)
{
  g_autoptr (GRegex) regex = g_regex_new (pattern, G_REGEX_MULTILINE | G_REGEX_RAW, 0, NULL);

  return g_regex_replace (regex, text, -1, 0, replacement, 0, NULL);
}

/* KFD lists a GPU's serial number among its properties, and a client can give itself any name. */
static void
add_text (Capture *self, const char *path, const char *text)
{
  g_autofree char *scrubbed =
      replace_all (text, "^(unique_id |hive_id |drm-client-name:).*\n?", "");

  if (g_hash_table_add (self->added, g_strdup (path)))
    spw_tar_add_file (self->tar, path, scrubbed, strlen (scrubbed));
}

/* Returns where the link at @path leads, in the archive; NULL if that is outside. */
static char *
add_link (Capture *self, const char *path, const char *outside_path)
{
  g_autofree char *real = realpath (outside_path, NULL);
  g_autoptr (GString) target = g_string_new (NULL);

  if (real == NULL || !g_str_has_prefix (real, self->root) || real[strlen (self->root)] != '/')
    return NULL;

  for (const char *slash = strchr (path, '/'); slash != NULL; slash = strchr (slash + 1, '/'))
    g_string_append (target, "../");
  g_string_append (target, real + strlen (self->root) + 1);
  if (g_hash_table_add (self->added, g_strdup (path)))
    {
      spw_tar_add_link (self->tar, path, target->str);
      if (g_file_test (real, G_FILE_TEST_IS_DIR))
        spw_tar_add_folder (self->tar, real + strlen (self->root) + 1);
    }

  return g_strdup (real + strlen (self->root) + 1);
}

/* Adds the links and folders along @path, which wakes nothing, and notes the file at its end. */
static void
follow (Capture *self, const char *path, GBytes *content)
{
  g_auto (GStrv) names = g_strsplit (path, "/", -1);
  g_autofree char *place = g_strdup ("");

  for (guint i = 0; names[i] != NULL && place != NULL; i++)
    {
      g_autofree char *parent = g_steal_pointer (&place);
      g_autofree char *next = g_str_equal (names[i], "..")
                                  ? g_path_get_dirname (parent)
                                  : g_build_filename (parent, names[i], NULL);
      g_autofree char *outside = g_strconcat (self->root, "/", next, NULL);

      place = g_file_test (outside, G_FILE_TEST_IS_SYMLINK) ? add_link (self, next, outside)
                                                            : g_strdup (next);
      if (place == NULL || names[i + 1] != NULL || !g_file_test (outside, G_FILE_TEST_EXISTS))
        continue;

      if (!g_file_test (outside, G_FILE_TEST_IS_DIR) &&
          (content != NULL || !g_hash_table_contains (self->files, place)))
        g_hash_table_insert (self->files, g_strdup (place), content);
      else if (g_file_test (outside, G_FILE_TEST_IS_DIR) &&
               g_hash_table_add (self->added, g_strdup (place)))
        spw_tar_add_folder (self->tar, place);
    }
}

static void
add_file_cb (gpointer path, gpointer content, gpointer user_data)
{
  Capture *self = user_data;
  gsize length = 0;
  const char *data = content != NULL ? g_bytes_get_data (content, &length) : NULL;
  g_autofree char *text = g_strndup (length > 0 ? data : "", length);

  if (strlen (text) == length && g_str_is_ascii (text))
    add_text (self, path, text);
  else
    spw_tar_add_file (self->tar, path, data, length);
}

static void
add_process_text (Capture *self, gint64 pid, const char *name, const char *text)
{
  g_autofree char *path = g_strdup_printf ("proc/%" G_GINT64_FORMAT "/%s", pid, name);

  add_text (self, path, text);
}

/* Its name stands for its command line. Every user but root becomes nobody. */
static void
add_process (Capture *self, const SpwProcfs *procfs, gint64 pid, const SpwProcessSample *row)
{
  static const char *const copied[] = { "stat", "statm", "comm" };
  char text[1024];

  for (guint i = 0; i < G_N_ELEMENTS (copied); i++)
    if (spw_procfs_read (procfs, pid, copied[i], text, sizeof text) > 0)
      add_process_text (self, pid, copied[i], text);

  if (row != NULL && row->name != NULL)
    add_process_text (self, pid, "cmdline", row->name);
  if (row != NULL && spw_is_known (row->uid))
    add_process_text (self, pid, "status", row->uid == 0 ? "Uid:\t0\n" : "Uid:\t65534\n");
}

/* @path is proc/PID/fdinfo/FD. */
static void
add_client (Capture *self,
            const SpwProcfs *procfs,
            const char *path,
            const char *fdinfo,
            const SpwSnapshot *snapshot)
{
  gint64 pid = spw_parse_count (path + strlen ("proc/"), 10, NULL);
  g_autofree char *link = replace_all (path, "/fdinfo/", "/fd/");
  g_autofree char *node = spw_file_read_link_name (procfs->dir, link + strlen ("proc/"));
  const char *folder =
      node != NULL && g_str_has_prefix (node, "accel") ? "/dev/accel/" : "/dev/dri/";
  g_autofree char *target = node != NULL ? g_strconcat (folder, node, NULL) : NULL;

  if (target == NULL)
    return;

  spw_tar_add_link (self->tar, link, target);
  add_text (self, path, fdinfo);
  add_process (self, procfs, pid, spw_snapshot_find_process (snapshot, pid));
}

static void
add_note (Capture *self,
          const SpwProcfs *procfs,
          const char *path,
          GBytes *content,
          const SpwSnapshot *snapshot)
{
  static const char *const of_host[] = { "proc/meminfo",
                                         "proc/loadavg",
                                         "proc/stat",
                                         "proc/spl/kstat/zfs/arcstats",
                                         "proc/sys/kernel/osrelease",
                                         NULL };
  g_autofree char *text =
      content != NULL && g_bytes_get_size (content) > 0
          ? g_strndup (g_bytes_get_data (content, NULL), g_bytes_get_size (content))
          : NULL;

  /* The name of a control group can tell of a user and an app. */
  if (g_str_has_prefix (path, "sys/") && !g_pattern_match_simple ("sys/fs/cgroup/*/*", path))
    follow (self, path, content);
  else if (text != NULL &&
           g_regex_match_simple ("^proc/[0-9]+/fdinfo/[0-9]+$", path, G_REGEX_RAW, 0))
    add_client (self, procfs, path, text, snapshot);
  else if (text != NULL && (g_strv_contains (of_host, path) ||
                            g_pattern_match_simple ("proc/driver/*/power", path)))
    add_text (self, path, text);
}

static void
clear_texts (char **first, ...)
{
  va_list places;

  va_start (places, first);
  for (char **place = first; place != NULL; place = va_arg (places, char **))
    g_clear_pointer (place, g_free);
  va_end (places);
}

/* What Spillway made of it all goes along as a recording, to hold the playback against. */
static void
add_snapshot (Capture *self, const SpwSnapshot *snapshot, const SpwVerdict *verdict)
{
  g_autofree char *json = spw_snapshot_to_json (snapshot, verdict, NULL, SPW_JSON_FULL_COMMANDS);
  g_autoptr (SpwSnapshot) copy = spw_snapshot_from_json (json, strlen (json), NULL);
  g_autofree char *scrubbed = NULL;

  if (copy == NULL)
    return;

  g_clear_pointer (&copy->host.name, g_free);
  copy->host.uid = SPW_UNKNOWN;
  g_ptr_array_set_size (copy->servers, 0);
  g_ptr_array_set_size (copy->models, 0);
  g_ptr_array_set_size (copy->claims, 0);
  g_ptr_array_set_size (copy->problems, 0);
  for (guint i = 0; i < copy->devices->len; i++)
    for (guint j = 0; j < ((SpwDeviceSample *) copy->devices->pdata[i])->processes->len; j++)
      {
        SpwProcessSample *row = ((SpwDeviceSample *) copy->devices->pdata[i])->processes->pdata[j];

        row->uid = row->uid == 0 ? 0 : SPW_UNKNOWN;
        clear_texts (&row->label, &row->label_kind, &row->public_label, &row->user, &row->command,
                     &row->folder, &row->icon, &row->app_id, &row->unit, &row->container,
                     &row->container_name, &row->workload, NULL);
      }

  scrubbed = spw_snapshot_to_json (copy, verdict, NULL, SPW_JSON_FULL_COMMANDS);
  spw_tar_add_file (self->tar, "status.json", scrubbed, strlen (scrubbed));
}

/* These are made up anew, since the real files tell more than is needed. */
static void
add_surroundings (Capture *self, const SpwProcfs *procfs, const char *root)
{
  g_autofree char *uptime =
      g_strdup_printf ("%" G_GINT64_FORMAT "\n", spw_procfs_read_uptime_s (procfs));

  add_text (self, "proc/uptime", uptime);
  if (procfs->is_container)
    spw_tar_add_link (self->tar, "proc/self/ns/pid", "pid:[0]");
  if (spw_host_hides_pids (root))
    add_text (self, "proc/mounts", "proc /proc proc hidepid=invisible 0 0\n");
}

GString *
spw_capture_create (GHashTable *notes,
                    const char *answers,
                    const char *sysroot,
                    const SpwSnapshot *snapshot,
                    const SpwVerdict *verdict)
{
  g_autofree char *given =
      sysroot != NULL ? g_canonicalize_filename (sysroot, NULL) : g_strdup ("/");
  g_autofree char *root = realpath (given, NULL);
  g_autoptr (GHashTable) added = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  g_autoptr (GHashTable) files = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  Capture self = { g_string_new (NULL),
                   root != NULL && !g_str_equal (root, "/") ? root : (char *) "", added, files };
  g_auto (SpwProcfs) procfs = { 0 };
  GHashTableIter iter;
  char *path;
  GBytes *content;

  spw_procfs_init (&procfs, given);
  for (g_hash_table_iter_init (&iter, notes);
       g_hash_table_iter_next (&iter, (gpointer *) &path, (gpointer *) &content);)
    {
      const char *top = g_str_has_prefix (path, self.root) ? self.root : given;
      const char *below = g_str_has_prefix (path, top) ? path + strlen (top) : "";

      add_note (&self, &procfs, below + strspn (below, "/"), content, snapshot);
    }

  for (guint i = 0; i < snapshot->devices->len; i++)
    for (guint j = 0; j < ((SpwDeviceSample *) snapshot->devices->pdata[i])->processes->len; j++)
      {
        const SpwProcessSample *row =
            ((SpwDeviceSample *) snapshot->devices->pdata[i])->processes->pdata[j];

        add_process (&self, &procfs, row->pid, row);
      }

  g_hash_table_foreach (files, add_file_cb, &self);
  add_surroundings (&self, &procfs, given);
  if (*answers != '\0')
    add_text (&self, SPW_ANSWERS_FILE, answers);
  add_snapshot (&self, snapshot, verdict);
  return self.tar;
}
